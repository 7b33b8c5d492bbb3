find_package(OpenSSL REQUIRED COMPONENTS Crypto)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(synchpoint_apply STATIC ${sources})
target_link_libraries(synchpoint_apply PUBLIC synchpoint_common PRIVATE OpenSSL::Crypto)
