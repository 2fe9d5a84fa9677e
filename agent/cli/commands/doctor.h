// `nodesmith doctor`: why this node cannot run Kata, Cube or GPU pods.
#pragma once

#include "agent/cli/arguments.h"
#include "agent/engine/node/node.h"

namespace nodesmith {

/// Prints the checks, and writes nothing. The exit code is 1 if one fails.
Result<int> doctor(const Node& node, const Arguments& arguments);

}  // namespace nodesmith
