// What becomes of new kernel arguments after the reboot that has tried them. Each function takes the node's lock as it
// needs it, and does nothing on a node with no such trial.
#pragma once

#include <optional>

#include "agent/engine/node/node.h"
#include "agent/engine/state/request.h"

namespace nodesmith {

/// In the trial boot: probes until the node is as well as it was, and then makes the arguments the default. Returns
/// whether it has. If time runs out, the node reboots into its old entry.
Result<bool> judge_trial_boot(const Node& node, Timing timing);

/// In a later boot, if the trial has not passed: takes back the revisions that brought the arguments, and enters the
/// failure in the history. Returns that failure.
Result<std::optional<Fault>> take_back_failed_boot(const Node& node, Timing timing);

}  // namespace nodesmith
