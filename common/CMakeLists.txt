find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)
pkg_check_modules(PRIVATE_LIBS REQUIRED IMPORTED_TARGET odbc libmariadb liburiparser libxxhash zlib libzstd
                  libcrypto libssl)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "no_fault_points\\.cpp$")
add_library(synchpoint_common STATIC ${sources})
target_include_directories(synchpoint_common PUBLIC ${PROJECT_SOURCE_DIR}
                                             PRIVATE ${PROJECT_BINARY_DIR}/sql)
target_link_libraries(synchpoint_common
  PUBLIC fmt::fmt Threads::Threads PkgConfig::LIBPQ nlohmann_json::nlohmann_json
  PRIVATE Boost::program_options spdlog::spdlog PkgConfig::PRIVATE_LIBS)
set_source_files_properties(cli/program.cpp PROPERTIES
  COMPILE_DEFINITIONS SYNCHPOINT_VERSION="${PROJECT_VERSION}")
