// Judges a plan before anything is written, with the node's own programs where they can tell.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/state/request.h"

namespace nodesmith {

/// Adds the plan's refusals and warnings, and settles its restarts and their order. With `force`, a refusal is only a
/// warning. So is one that the plan's scripts may yet cure, since the plan is made again after them.
Status preflight(const Node& node, Plan& plan, const Request& request);

}  // namespace nodesmith
