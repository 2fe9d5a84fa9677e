// The condition by which a Node shows how its pools stand there.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "agent/kube/json.h"
#include "agent/pool/summary.h"

namespace nodesmith {

/// Of one node, each with its pool's name.
using PoolStatuses = std::vector<std::pair<std::string, PoolNodeStatus>>;

/// The strategic patch for the status of `node`. A null if it needs none.
Json condition_patch(const Json& node, const PoolStatuses& statuses, WallTime time);

}  // namespace nodesmith
