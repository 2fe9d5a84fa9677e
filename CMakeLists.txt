cmake_minimum_required(VERSION 3.25)
project(nodesmith VERSION 0.1.0 LANGUAGES CXX)

option(BUILD_TESTING "Build the unit tests and the fault injector" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
# The programs wait on disks and daemons, and stay resident on every node: size matters more than speed.
set(CMAKE_CXX_FLAGS_RELEASE "-Os -DNDEBUG")

find_program(CCACHE ccache)
if(CCACHE)
  # With relative paths and one locale, each clone and the image's build find one another's results.
  set(CMAKE_CXX_COMPILER_LAUNCHER env -u LC_ALL -u LC_CTYPE -u LC_MESSAGES LANG=C.UTF-8
                                  CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} ${CCACHE})
endif()

# Designated initialisers that leave members at their defaults are the house style. GCC takes the files of a unit for
# headers, whose types must not come from an anonymous namespace.
add_compile_options(-Wall -Wextra -Wshadow -Werror -Wno-missing-field-initializers -fstack-protector-strong
                    -ffunction-sections -fdata-sections)
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-Wl,--gc-sections -Wl,-z,relro,-z,now)
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(tl-expected REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(spdlog REQUIRED)
find_package(CLI11 REQUIRED)
# These are linked statically, since a shared library adds to the start of every run, and to the agent's memory.
# The shared libarchive would also bring libxml2 and ICU along. libcrypto gives only SHA-256 and base64: TLS is libcurl's.
foreach(name archive crypto lzma yaml-cpp z zstd)
  find_library(static_${name} lib${name}.a REQUIRED)
endforeach()
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-pull)
# Only its headers are used, which hold all of it.
pkg_check_modules(toml REQUIRED tomlplusplus)
# These are not linked: see hostexec/shared_library.h.
pkg_check_modules(loaded_later REQUIRED libcurl libsystemd)

include(cmake/Units.cmake)
add_subdirectory(base)
add_subdirectory(templates)
add_subdirectory(render)
add_subdirectory(hostexec)
add_subdirectory(agent)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
include(cmake/Install.cmake)
