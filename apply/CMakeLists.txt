pkg_check_modules(CURL REQUIRED libcurl)
add_library(apply_libraries INTERFACE)
target_link_libraries(apply_libraries INTERFACE synchpoint_common ${CURL_LINK_LIBRARIES})
synchpoint_layers(apply_libraries)

# Its rows are encoded here, and not by a client library.
target_compile_options(apply_engines_clickhouse PRIVATE $<$<CONFIG:Release>:-O2>)
