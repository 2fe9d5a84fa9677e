add_library(render STATIC formats/toml_file.cpp)
compile_folders(render formats expr spec node distributions features checks runtimes owners lint)
target_link_libraries(render PUBLIC base PRIVATE base_digest templates ${static_yaml-cpp})
target_include_directories(render SYSTEM PRIVATE ${toml_INCLUDE_DIRS})
# The assertions of toml++ are off in the sanitized build too, so that it parses as the released one does.
set_property(SOURCE formats/toml_file.cpp PROPERTY COMPILE_DEFINITIONS NDEBUG)
