// Gets hold of all the artifacts that a plan needs, before it touches the node.
#pragma once

#include "agent/engine/resources/artifacts.h"
#include "agent/engine/state/plan.h"

namespace nodesmith {

/// Fetches and verifies them, reads each archive through, and sees that there is room.
Status prefetch(const NodeRoot& root, const Plan& plan, Artifacts& artifacts);

}  // namespace nodesmith
