// Where a node's kubelet finds the API server. That address works before kube-proxy and the CNI do.
#pragma once

#include <optional>
#include <string>

#include "agent/engine/node/node.h"
#include "agent/kube/client.h"

namespace nodesmith {

/// From the kubeconfig that the kubelet's unit names, or else from one in a usual place. It is an https URL.
Result<ApiAddress> kubelet_api_address(const Node& node);

/// Writes it for a process that may not read the kubeconfig. A node that has none gets a
/// warning and an empty file, since the service address may do.
Status note_api_address(const Node& node, const std::string& file);

/// What that has written to `file`, if anything.
std::optional<ApiAddress> noted_api_address(const std::string& file);

}  // namespace nodesmith
