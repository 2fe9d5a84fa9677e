file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(render STATIC ${sources})
target_link_libraries(render PUBLIC base PRIVATE base_digest templates PkgConfig::toml ${static_yaml-cpp})
