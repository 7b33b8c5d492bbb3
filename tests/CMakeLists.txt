# Each folder beside support/ becomes one test program, <folder>_tests, unless it has a
# CMakeLists.txt of its own. support/selection.hpp says which tests run by default.
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
include(GoogleTest)
pkg_check_modules(ORACLES REQUIRED IMPORTED_TARGET libpq libmariadb sqlite3 odbc libcurl)

# The programs again, with live fault points.
add_library(fault_points OBJECT support/fault_points.cpp)
target_link_libraries(fault_points PRIVATE synchpoint_common)
foreach(program capture apply)
  synchpoint_program(faulty-${program} ${program} $<TARGET_OBJECTS:fault_points>
                     ${CMAKE_CURRENT_BINARY_DIR}/bin)
endforeach()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support_sources EXCLUDE REGEX "/fault_points\\.cpp$")
add_library(harness STATIC ${support_sources})
target_include_directories(harness PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(harness PUBLIC GTest::gtest Threads::Threads PRIVATE PkgConfig::ORACLES)
# Tests wait far more than they compute, and their own lines need no counting or checking.
target_compile_options(harness PUBLIC -O0 -fno-profile-arcs -fno-test-coverage -fno-sanitize=all)
target_precompile_headers(harness PRIVATE <gtest/gtest.h> <chrono> <filesystem> <functional>
                                          <optional>)
set_source_files_properties(support/paths.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\"")

set(black_box_folders acceptance faults property scenario upgrade)

function(synchpoint_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  set(target ${folder}_tests)
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE harness GTest::gmock nlohmann_json::nlohmann_json)
  target_precompile_headers(${target} REUSE_FROM harness)
  add_dependencies(${target} synchpoint-capture synchpoint-apply faulty-capture faulty-apply)
  if(NOT folder IN_LIST black_box_folders)
    target_link_libraries(${target} PRIVATE fault_points synchpoint_capture synchpoint_apply
                                            synchpoint_common)
  endif()

  # Data files define tests too, and ctest lists a program's tests anew only once it is relinked.
  file(GLOB_RECURSE data CONFIGURE_DEPENDS ${folder}/*.sql)
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${data}")
  foreach(tier quick slow rest)
    gtest_discover_tests(${target} TEST_PREFIX ${folder}. TEST_FILTER ${tier} NO_PRETTY_VALUES
      DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300 LABELS ${tier})
  endforeach()
endfunction()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM entries support)
foreach(entry IN LISTS entries)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${entry}/CMakeLists.txt)
    add_subdirectory(${entry})
  elseif(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${entry})
    synchpoint_tests(${entry})
  endif()
endforeach()
