// Asks a running kubelet how it is, and the API server whether it hears from the kubelet.
#pragma once

#include <optional>
#include <string>

#include "agent/engine/node/node.h"
#include "agent/kube/json.h"
#include "agent/kube/kubeconfig.h"
#include "base/clock.h"
#include "hostexec/http.h"
#include "render/node/kubelet_setup.h"

namespace nodesmith {

/// Passes without a question if the kubelet has no health port.
Status ask_healthz(const Node& node, const KubeletSetup& kubelet);

/// For a kubeconfig whose files and credential plugins are the node's.
KubeconfigHost kubeconfig_host(const Node& node);

/// A request to the API server with the credentials of a kubeconfig on the node. Its URL is the server's alone.
Result<HttpRequest> request_as_kubelet(const Node& node, const std::string& kubeconfig);

/// What the API server has at `path`, asked with the kubelet's credentials. Fails with `NoCluster` if it has none.
Result<Json> get_as_kubelet(const Node& node, const Facts& facts, const std::string& path);
/// Where the API server has this node's Node.
Result<std::string> own_node_path(const Node& node, Facts facts);

/// The node's Lease, read with the kubelet's own credentials. Its renewal is the proof that a restarted kubelet reaches
/// the API server: a Node stays Ready for most of a minute after its kubelet has died.
class LeaseReader {
 public:
  /// Copies the credentials, so that a change which spoils them does not blind the reader too.
  static Result<LeaseReader> open(const Node& node, const std::string& kubeconfig);

  /// When the kubelet last renewed it, by the node's clock; nothing if there is no such Lease. Fails if the API server
  /// does not answer, or does not let us look.
  Result<std::optional<WallTime>> renewed(const std::string& node_name) const;

 private:
  SendHttp http_;
  HttpRequest request_;
};

}  // namespace nodesmith
