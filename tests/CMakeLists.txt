find_package(Catch2 2 REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

add_executable(unit-tests)
compile_folders(unit-tests unit unit/engine)
target_link_libraries(unit-tests PRIVATE agent Catch2::Catch2WithMain ${RAPIDCHECK})
# The tests are over in seconds, and compile in half the time this way.
target_compile_options(unit-tests PRIVATE -O0)

add_library(faults MODULE faults/inject.cpp)

add_executable(envd-standin envd/standin.cpp)
target_link_libraries(envd-standin PRIVATE hostexec_core)
target_link_options(envd-standin PRIVATE -static -s)

# Any compiler can build these objects, which is all that clang-tidy needs. Only cmake/Sanitize.cmake can link them.
add_library(fuzz-targets OBJECT EXCLUDE_FROM_ALL fuzz/json_mutation.cpp)
compile_folders(fuzz-targets fuzz)
target_link_libraries(fuzz-targets PUBLIC agent)
target_compile_options(fuzz-targets PRIVATE -O0)
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  # The fuzzer spends its time in these.
  set(hot ${PROJECT_BINARY_DIR}/units/render-formats.cpp ${PROJECT_BINARY_DIR}/units/render-expr.cpp
          ${PROJECT_SOURCE_DIR}/render/formats/toml_file.cpp ${PROJECT_SOURCE_DIR}/base/text.cpp fuzz/json_mutation.cpp)
  set_source_files_properties(${hot} DIRECTORY . ../render ../base PROPERTIES COMPILE_OPTIONS -O1)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz-targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
