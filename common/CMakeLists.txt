find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(utf8cpp REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libpq odbc libmariadb sqlite3 liburiparser
                  libxxhash zlib libzstd libcrypto libssl)

# What every layer is compiled with. Their flags must be the same, for they share one precompiled
# header, of what nearly every file includes.
add_library(synchpoint_headers OBJECT no_fault_points.cpp)
target_precompile_headers(synchpoint_headers PRIVATE <algorithm> <chrono> <filesystem> <functional>
  <future> <list> <map> <memory> <optional> <set> <span> <string> <unordered_map> <variant> <vector>
  <fmt/format.h> <nlohmann/json.hpp>)
add_library(synchpoint_libraries INTERFACE)
target_include_directories(synchpoint_libraries INTERFACE ${PROJECT_SOURCE_DIR}
                                                          ${PROJECT_BINARY_DIR}/sql)
target_link_libraries(synchpoint_libraries INTERFACE fmt::fmt Threads::Threads utf8cpp
  nlohmann_json::nlohmann_json Boost::program_options spdlog::spdlog PkgConfig::LIBRARIES)
target_compile_definitions(synchpoint_libraries INTERFACE SYNCHPOINT_VERSION="${PROJECT_VERSION}")
target_link_libraries(synchpoint_headers PRIVATE synchpoint_libraries)

synchpoint_layers(synchpoint_libraries)
