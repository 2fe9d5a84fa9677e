// Libraries that are loaded when they are first called. Most runs call neither libcurl nor libsystemd, and loading the
// two with the thirty that they need takes longer than such a run. cmake/Install.cmake must know their names.
#pragma once

namespace nodesmith {

/// If the library or the function is missing, the program ends with 127, as it would under the system's loader. A probe
/// that went on without it would take a broken node for one that had been unhealthy before.
void* library_function(const char* library, const char* name);

/// Loads them all now, or ends the program in the same way. Once a change has begun, a package may be replacing their
/// files, or the pod that holds them may be going down.
void load_libraries();

}  // namespace nodesmith

/// Within the namespace nodesmith, hides the C function `name` behind one that calls it in `library`. The library is
/// not linked, so a function that lacks this line fails the build.
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here.
#define NODESMITH_FROM_LIBRARY(library, name)                                                              \
  inline constexpr struct name##_caller {                                                                  \
    auto operator()(auto... arguments) const {                                                             \
      static auto* const function = reinterpret_cast<decltype(&::name)>(library_function(library, #name)); \
      return function(arguments...);                                                                       \
    }                                                                                                      \
  } name
// NOLINTEND(bugprone-macro-parentheses)
