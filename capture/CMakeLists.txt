pkg_check_modules(BINLOG_LIBS REQUIRED IMPORTED_TARGET libmariadb)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(synchpoint_capture STATIC ${sources})
target_link_libraries(synchpoint_capture PUBLIC synchpoint_common PkgConfig::BINLOG_LIBS)
