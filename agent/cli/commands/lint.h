// `nodesmith lint`: workloads against the pools' rules.
#pragma once

#include "agent/cli/arguments.h"

namespace nodesmith {

/// Prints the findings. The exit code is 1 if there is one.
Result<int> lint(const Arguments& arguments);

}  // namespace nodesmith
