// Which revision each node is to have. Pure.
#pragma once

#include <vector>

#include "agent/pool/pacing.h"

namespace nodesmith {

/// An order's `repair` for a node that is leaving under Revert. Its report repeats that once the agent has acted on it.
/// The empty revision would not tell, since a node whose first change has failed has it too.
constexpr const char* last_request = "leave";

/// For the nodes that are enrolled in the pool. An unproven revision goes only to those that are to be its canaries.
void give_orders(const Pool& pool, std::vector<PoolNode>& nodes, const Pacing& pacing, WallTime time);

/// Whether `one` is the better canary. Those of the last revision come first, so that edits in a row risk no others.
bool is_better_canary(const Pool& pool, const PoolNode& one, const PoolNode& other);

}  // namespace nodesmith
