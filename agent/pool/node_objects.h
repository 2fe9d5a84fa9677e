// Between the model and Nodes, with their agents' pods. What cannot be read counts as absent.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/kube/json.h"
#include "agent/pool/model.h"

namespace nodesmith {

// For `Collection::keep`: all that the functions below read.
Json slim_node(const Json& node);
Json slim_pod(const Json& pod);

/// Without its agents.
PoolNode node_from(const Json& node);
/// Both by name, as a WatchCache has them.
std::vector<PoolNode> nodes_from(const std::map<std::string, Json>& nodes,
                                 const std::map<std::string, Json>& agent_pods);

/// The merge patch that gives the Node `object` what the controller decides of `wanted`, and applies only to this
/// version of it. A null if it has all that.
Json node_patch(const Json& object, const PoolNode& wanted);

}  // namespace nodesmith
