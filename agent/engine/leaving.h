// Takes nodesmith itself off a node that has no owner left.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/state/request.h"

namespace nodesmith {

/// After a removal that has no error in `report`, which gets what comes of this too. It takes the node's lock, and may
/// be run again after a crash. Nothing goes while the node has an owner, or another change is under way. If the ledger
/// has something that the operator still needs, a warning says what.
void leave_if_unused(const Node& node, Duration lock_timeout, Report& report);

}  // namespace nodesmith
