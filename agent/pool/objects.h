// Between Kubernetes objects and the model. What cannot be read counts as absent.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/kube/json.h"
#include "agent/pool/model.h"
#include "render/spec/document.h"

namespace nodesmith {

// For `Collection::keep`: all that the functions below read.
Json slim_node(const Json& node);
Json slim_pod(const Json& pod);

/// Without its agents.
PoolNode node_from(const Json& node);
/// Both by name, as a Mirror has them.
std::vector<PoolNode> nodes_from(const std::map<std::string, Json>& nodes,
                                 const std::map<std::string, Json>& agent_pods);

/// The merge patch that gives the Node `object` what the controller decides of `wanted`, and applies only to this
/// version of it. A null if it has all that.
Json node_patch(const Json& object, const PoolNode& wanted);

std::string report_text(const NodeReport& report);
/// As a profile spells it.
inline const char* name_of(Mode mode) { return mode == Mode::Plan ? "Plan" : "Apply"; }

/// The pool as its NodeProfile's status says that it runs, with the spec's pacing. If the spec cannot be read, it is
/// paused.
Pool pool_from(const Json& profile);
/// The part of a NodeProfile's status that `pool_from` reads.
Json stored_status(const Pool& pool);

/// An object from the API server, as if it were in a file.
Result<Document> document_from(const Json& object);

}  // namespace nodesmith
