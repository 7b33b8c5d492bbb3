# To fuzz the pgoutput parser for a minute:
#
#   CXX=clang++ cmake -B build/fuzz -G Ninja -DSYNCHPOINT_TESTS=ON -DSYNCHPOINT_FUZZ=ON
#   cmake --build build/fuzz --target pgoutput_fuzzer
#   build/fuzz/tests/fuzz/pgoutput_fuzzer -max_total_time=60 -dict=tests/fuzz/pgoutput.dict
option(SYNCHPOINT_FUZZ "Build the libFuzzer targets, which need Clang" OFF)

# Compiled with the other tests in any case, so that it cannot fall behind the parser.
add_library(pgoutput_fuzz_target OBJECT pgoutput_fuzzer.cpp)
target_link_libraries(pgoutput_fuzz_target PUBLIC synchpoint_common)

if(SYNCHPOINT_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
    message(FATAL_ERROR "SYNCHPOINT_FUZZ needs Clang: configure a new folder with CXX=clang++")
  endif()
  set(instruments -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(pgoutput_fuzz_target PUBLIC ${instruments})
  add_executable(pgoutput_fuzzer ${PROJECT_SOURCE_DIR}/capture/postgresql/pgoutput.cpp)
  target_link_libraries(pgoutput_fuzzer PRIVATE pgoutput_fuzz_target)
  target_link_options(pgoutput_fuzzer PRIVATE ${instruments})
endif()
