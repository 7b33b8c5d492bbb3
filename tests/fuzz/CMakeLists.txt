# docs/contributing.md tells how to run these.
option(SYNCHPOINT_FUZZ "Build the libFuzzer targets, which need Clang" OFF)
if(SYNCHPOINT_FUZZ AND NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "SYNCHPOINT_FUZZ needs Clang: configure a new folder with CXX=clang++")
endif()
pkg_check_modules(FUZZ_LIBS REQUIRED IMPORTED_TARGET zlib libzstd libcrypto libxxhash)

# The other arguments are the sources that it tries, which are compiled again with its instruments.
function(synchpoint_fuzzer name)
  # Compiled with the other tests in any case, so that it cannot fall behind the parser.
  add_library(${name}_fuzz_target OBJECT ${name}_fuzzer.cpp)
  target_include_directories(${name}_fuzz_target PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name}_fuzz_target PUBLIC fmt::fmt PkgConfig::FUZZ_LIBS)
  if(NOT SYNCHPOINT_FUZZ)
    return()
  endif()
  set(instruments -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_compile_options(${name}_fuzz_target PUBLIC ${instruments})
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(${name}_fuzzer ${ARGN} ${PROJECT_SOURCE_DIR}/common/base/text.cpp
                                ${PROJECT_SOURCE_DIR}/common/base/timestamp.cpp)
  target_link_libraries(${name}_fuzzer PRIVATE ${name}_fuzz_target)
  target_link_options(${name}_fuzzer PRIVATE ${instruments})
endfunction()

find_package(fmt REQUIRED)
synchpoint_fuzzer(pgoutput capture/engines/postgresql/pgoutput.cpp)
target_link_libraries(pgoutput_fuzz_target PUBLIC synchpoint_common)

set(framing compression event gtid)
list(TRANSFORM framing REPLACE ".+" "common/engines/mariadb/binlog_\\0.cpp")
set(decoders binlog_json binlog_numbers binlog_rows binlog_table_map statement)
list(TRANSFORM decoders REPLACE ".+" "capture/engines/mariadb/\\0.cpp")
synchpoint_fuzzer(binlog ${framing} ${decoders} common/base/sql_words.cpp)
