// Gets hold of what a plan needs from elsewhere, before it touches the node.
#pragma once

#include "agent/engine/resources/artifacts.h"
#include "agent/engine/resources/progress.h"
#include "agent/engine/state/plan.h"

namespace nodesmith {

/// Fetches and verifies them, reads each archive through, and sees that there is room.
Status prefetch(const NodeRoot& root, const Plan& plan, Artifacts& artifacts);

/// Has the running containerd pull the sandbox image that the plan brings in, so that no pod waits for it. A failure
/// counts only if nothing else in the plan could be what the pull needs: the trial sandbox then decides.
Status pull_sandbox_image(const Node& node, const Plan& plan, Progress& progress);

}  // namespace nodesmith
