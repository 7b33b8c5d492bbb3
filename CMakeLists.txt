cmake_minimum_required(VERSION 3.22)
project(synchpoint VERSION 0.1.0 LANGUAGES CXX)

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

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without the setting, ccache passes over every file that has a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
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

# Links one of the two programs. The tests link them a second time, with live fault points.
function(synchpoint_program target program fault_points directory)
  add_executable(${target} ${PROJECT_SOURCE_DIR}/${program}/main.cpp ${fault_points})
  target_link_libraries(${target} PRIVATE synchpoint_${program})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME synchpoint-${program}
                                             RUNTIME_OUTPUT_DIRECTORY ${directory})
endfunction()

add_subdirectory(sql)
add_subdirectory(common)
foreach(program capture apply)
  add_subdirectory(${program})
  synchpoint_program(synchpoint-${program} ${program} common/no_fault_points.cpp
                     ${PROJECT_BINARY_DIR}/bin)
  install(TARGETS synchpoint-${program})
endforeach()

# Nearly every file includes these, and would spend a third of its compile time on them.
foreach(library common capture apply)
  target_precompile_headers(synchpoint_${library} PRIVATE <algorithm> <chrono> <functional> <map>
    <memory> <optional> <set> <span> <string> <unordered_map> <vector> <fmt/format.h>)
endforeach()

if(SYNCHPOINT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
