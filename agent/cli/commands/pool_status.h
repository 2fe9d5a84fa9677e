// `nodesmith pool status`.
#pragma once

#include "agent/cli/arguments.h"

namespace nodesmith {

/// Prints it, and gives the exit code.
Result<int> pool_status(KubeClient& client, const Arguments& arguments);

}  // namespace nodesmith
