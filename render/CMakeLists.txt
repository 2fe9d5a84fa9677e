file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(render STATIC ${sources})
target_link_libraries(render PUBLIC base PRIVATE base_digest templates ${static_yaml-cpp})
target_include_directories(render SYSTEM PRIVATE ${toml_INCLUDE_DIRS})
# The assertions of toml++ are off in the sanitized build too, so that it parses as the released one does.
set_property(SOURCE formats/toml_file.cpp PROPERTY COMPILE_DEFINITIONS NDEBUG)
