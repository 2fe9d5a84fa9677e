// What the property tests share.
#pragma once

#include <rapidcheck.h>

#include "base/error.h"
#include "base/text.h"

namespace nodesmith {

inline std::string any_of(const Strings& choices) { return *rc::gen::elementOf(choices); }
inline int below(int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); }

/// As `must`, for a property.
template <class T>
T holds(Result<T> result) {
  if (!result) RC_FAIL(result.error().text());
  return *std::move(result);
}

}  // namespace nodesmith
