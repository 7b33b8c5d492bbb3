cmake_minimum_required(VERSION 3.22)
project(synchpoint VERSION 0.2.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(SYNCHPOINT_TESTS "Build the tests" OFF)
option(SYNCHPOINT_WERROR "Treat the compiler's warnings as errors" OFF)
option(CMAKE_UNITY_BUILD "Compile several files as one" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 16)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without the first setting, ccache passes over every file that has a precompiled header. The
  # second spares it a run of the preprocessor.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_DEPEND=1
                                  ${CCACHE})
endif()

# Designated initializers leave members to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                    -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wno-restrict)  # GCC 12 sees overlaps in std::string's own operator+
endif()
if(SYNCHPOINT_WERROR)
  add_compile_options(-Werror)
endif()

include(GNUInstallDirs)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)

# Makes a library of each layer that this folder's layers.txt lists, such as apply_refresh. Each
# depends on those before it, and the first on `below`. synchpoint_FOLDER stands for them all.
#
# Two things keep the build short. A layer's files are compiled together, several at a time. And
# only the layers that are marked [hot], whose loops run for every row, are optimized fully.
function(synchpoint_layers below)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME top)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS layers.txt)
  file(STRINGS layers.txt lines REGEX "^[a-z]")
  foreach(line IN LISTS lines)
    string(REGEX REPLACE " .*" "" pattern "${line}")
    file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${pattern})
    list(FILTER folders EXCLUDE REGEX "\\.")
    set(siblings "")
    foreach(folder IN LISTS folders)
      string(MAKE_C_IDENTIFIER ${top}/${folder} layer)
      file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
      if(NOT sources)
        add_library(${layer} INTERFACE)
        target_link_libraries(${layer} INTERFACE ${below})
      else()
        add_library(${layer} STATIC ${sources})
        target_link_libraries(${layer} PUBLIC ${below})
        target_precompile_headers(${layer} REUSE_FROM synchpoint_headers)
        if(NOT line MATCHES "\\[hot\\]")
          target_compile_options(${layer} PRIVATE $<$<CONFIG:Release>:-O1>)
        endif()
      endif()
      list(APPEND siblings ${layer})
    endforeach()
    set(below ${siblings})
  endforeach()
  add_library(synchpoint_${top} INTERFACE)
  target_link_libraries(synchpoint_${top} INTERFACE ${below})
endfunction()

# Links one of the two programs. The tests link them a second time, with live fault points.
function(synchpoint_program target program fault_points directory)
  add_executable(${target} ${PROJECT_SOURCE_DIR}/${program}/main.cpp ${fault_points})
  target_link_libraries(${target} PRIVATE synchpoint_${program})
  target_precompile_headers(${target} REUSE_FROM synchpoint_headers)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME synchpoint-${program}
                                             RUNTIME_OUTPUT_DIRECTORY ${directory})
endfunction()

# Installs a program with its man page and completion, which it writes itself whenever it is linked.
function(synchpoint_install name)
  set(made ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(TARGET ${name} POST_BUILD VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${PROJECT_BINARY_DIR}/share
    COMMAND ${name} --bash-completion > ${made}
    COMMAND ${name} --man-page > ${made}.1
    COMMAND gzip -9 --no-name --force ${made}.1
    BYPRODUCTS ${made} ${made}.1.gz)
  install(TARGETS ${name})
  install(FILES ${made}.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${made} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endfunction()

add_subdirectory(sql)
add_subdirectory(common)
foreach(program capture apply)
  add_subdirectory(${program})
  synchpoint_program(synchpoint-${program} ${program} $<TARGET_OBJECTS:synchpoint_headers>
                     ${PROJECT_BINARY_DIR}/bin)
  synchpoint_install(synchpoint-${program})
endforeach()
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Synchpoint maintainers <maintainers@synchpoint.example>"
    CACHE STRING "The package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "table replication between PostgreSQL, MariaDB, MySQL and SQLite, and to ClickHouse")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Capture reads a source database's log and stores the committed changes in
tables there. Apply carries them to any number of targets, exactly once and
in whole transactions. Both run as daemons or from cron.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The drivers are loaded at run time, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libsqliteodbc, odbc-mariadb, odbc-postgresql")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
set(CPACK_STRIP_FILES ON)
# Whatever the builder's umask.
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ
    GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)

if(SYNCHPOINT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
