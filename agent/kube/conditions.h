// The conditions in an object's status.
#pragma once

#include <string>
#include <string_view>

#include "agent/kube/json.h"
#include "base/clock.h"

namespace nodesmith {

/// A null if it has none of that type.
const Json& condition_in(const Json& object, std::string_view type);

/// A new one, which keeps the transition time of the object's own unless its status differs.
Json condition_for(const Json& object, const std::string& type, bool holds, std::string_view reason,
                   const std::string& message, WallTime time);

}  // namespace nodesmith
