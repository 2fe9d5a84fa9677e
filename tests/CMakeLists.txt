find_package(Catch2 2 REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(unit-tests ${sources})
target_link_libraries(unit-tests PRIVATE engine manifests base_digest Catch2::Catch2WithMain ${RAPIDCHECK})
# The tests are over in a second, and compile in half the time this way.
target_compile_options(unit-tests PRIVATE -O0)

add_library(faults MODULE faults/inject.cpp)

add_executable(envd-standin envd/standin.cpp)
target_link_libraries(envd-standin PRIVATE hostexec_core)
target_link_options(envd-standin PRIVATE -static -s)

# Any compiler can build these objects, which is all that clang-tidy needs. Only cmake/Sanitize.cmake can link them.
file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_library(fuzz-targets OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(fuzz-targets PUBLIC engine pool)
target_compile_options(fuzz-targets PRIVATE -O0)
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  # The fuzzer spends its time in these.
  file(GLOB hot ../render/formats/*.cpp ../render/expr/*.cpp ../base/text.cpp ../agent/kube/json.cpp fuzz/json_mutation.cpp)
  set_source_files_properties(${hot} DIRECTORY . ../render ../base ../agent PROPERTIES COMPILE_OPTIONS -O1)
  add_executable(fuzzer)
  target_link_libraries(fuzzer PRIVATE fuzz-targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
