// `nodesmith pool pause`, `resume`, `retry` and `undo`. Each is one patch of a NodeProfile.
#pragma once

#include <string>

#include "agent/cli/arguments.h"

namespace nodesmith {

/// If there is none, the error names those that there are.
Result<Json> get_profile(KubeClient& client, const std::string& name);

/// Says what it has done.
Result<std::string> control_pool(KubeClient& client, const Arguments& arguments);

}  // namespace nodesmith
