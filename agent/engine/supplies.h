// Gets hold of all the artifacts that a plan needs, before it touches the node.
#pragma once

#include "agent/engine/artifacts.h"
#include "agent/engine/plan.h"

namespace nodesmith {

/// Fetches and verifies them, reads each archive through, and sees that there is room.
Status gather_supplies(const NodeRoot& root, const Plan& plan, Artifacts& artifacts);

}  // namespace nodesmith
