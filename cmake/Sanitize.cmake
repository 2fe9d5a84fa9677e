# The toolchain file for the sanitized unit tests and the fuzzer, which share one build:
#   cmake --toolchain cmake/Sanitize.cmake
# The static programs cannot be built with it.
set(CMAKE_CXX_COMPILER clang++-19)
set(CMAKE_BUILD_TYPE Sanitize CACHE STRING "")
# Optimising instrumented code takes several times as long as compiling it. Warnings are for GCC and clang-tidy to give.
# With no folder's name in the objects, each clone can use those of another.
set(CMAKE_CXX_FLAGS_INIT "-fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all -O0 -w \
-gline-tables-only -fdebug-compilation-dir=.")
