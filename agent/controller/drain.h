// Empties a cordoned node, a round at a time, through evictions, which respect disruption budgets.
#pragma once

#include <string>

#include "agent/kube/client.h"

namespace nodesmith {

/// Asks for the eviction of each pod that must go. Returns what is still waited for; empty once the node is drained.
/// DaemonSet pods, mirror pods and finished pods stay, and so do the controller's own in `own_namespace`.
Result<std::string> drain_round(KubeClient& client, const std::string& node, const std::string& own_namespace);

}  // namespace nodesmith
