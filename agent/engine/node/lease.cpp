#include "agent/engine/node/lease.h"

#include "render/formats/yaml.h"

namespace nodesmith {

KubeconfigHost kubeconfig_host(const Node& node) {
  return {[&node](const std::string& path) -> Result<std::string> { return TRY(node.root.read(path)).value_or(""); },
          [&node](const Command& command) { return node.run(command); }};
}

Result<HttpRequest> request_as_kubelet(const Node& node, const std::string& kubeconfig) {
  const KubeconfigHost host = kubeconfig_host(node);
  const ClusterAccess access = TRY(read_kubeconfig(host, {.files = {kubeconfig}, .lenient = true}));
  const std::string& server = access.server;
  if (server.empty()) return fail(Reason::ApiServerUnreachable, kubeconfig, "it is missing, or names no server");
  const auto credentials = fetch_credentials(host, access);
  if (!credentials) return fail(Reason::ApiServerUnreachable, credentials.error().place, credentials.error().message);

  HttpRequest request{.url = server.substr(0, server.find_last_not_of('/') + 1)};
  request.tls = {TRY(access.authority.load(host)), credentials->certificate, credentials->key, access.skip_verify};
  if (!credentials->token.empty()) request.headers.push_back(cat("Authorization: Bearer ", credentials->token));
  return request;
}

Result<LeaseReader> LeaseReader::open(const Node& node, const std::string& kubeconfig) {
  LeaseReader reader;
  reader.request_ = TRY(request_as_kubelet(node, kubeconfig));
  reader.request_.url += "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/";
  return reader;
}

Result<std::optional<WallTime>> LeaseReader::renewed(const std::string& node_name) const {
  HttpRequest request = request_;
  request.url += node_name;
  const auto unreachable = [&](std::string_view why) {
    return fail(Reason::ApiServerUnreachable, cat("the Lease of ", node_name), cat("cannot read it: ", why));
  };
  const auto response = send_http(request);
  if (!response) return unreachable(response.error().message);
  if (response->status == 404) return std::nullopt;
  const auto lease = parse_first_yaml(response->body, "");
  if (response->status != 200 || !lease)
    return unreachable(cat("the API server answers with status ", response->status));
  return parse_utc((*lease)["spec"]["renewTime"].text);
}

}  // namespace nodesmith
