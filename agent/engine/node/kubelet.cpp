#include "agent/engine/node/kubelet.h"

namespace nodesmith {

Status ask_healthz(const Node& node, const KubeletSetup& kubelet) {
  const std::string port = kubelet.field("healthzPort").text;
  if (port == "0") return {};
  std::string host = kubelet.field("healthzBindAddress").text;
  if (is_among(host, {"", "0.0.0.0", "::"})) host = "127.0.0.1";
  const std::string url = cat("http://", host_and_port(host, port.empty() ? "10248" : port), "/healthz");
  const auto response = node.http({url});
  if (response && response->status == 200) return {};
  return fail(Reason::KubeletUnhealthy, kubelet.service.unit.name,
              cat(url, response ? cat(" answers with status ", response->status)
                                : " does not answer: " + response.error().message));
}

KubeconfigHost kubeconfig_host(const Node& node) {
  return {[&node](const std::string& path) -> Result<std::string> { return TRY(node.root.read(path)).value_or(""); },
          node.run};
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

Result<Json> get_as_kubelet(const Node& node, const Facts& facts, const std::string& path) {
  const auto kubeconfig = TRY(load_kubelet_service(facts)).flag({"kubeconfig"});
  if (!kubeconfig || !TRY(node.root.stat(path_under("/", *kubeconfig))).exists())
    return fail(Reason::NoCluster, facts.kubelet_unit, "the kubelet has joined no cluster");
  HttpRequest request = TRY(request_as_kubelet(node, path_under("/", *kubeconfig)));
  request.url += path;
  const auto response = node.http(request);
  if (response && response->status == 200) return json_from(response->body);
  return fail(Reason::ApiServerUnreachable, path,
              response ? cat("the API server answers with status ", response->status) : response.error().message);
}

Result<std::string> own_node_path(const Node& node, Facts facts) {
  TRY(node.add_kubelet_facts(facts));
  return "/api/v1/nodes/" + TRY(load_kubelet(facts)).node_name(facts.hostname);
}

Result<LeaseReader> LeaseReader::open(const Node& node, const std::string& kubeconfig) {
  LeaseReader reader;
  reader.http_ = node.http;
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
  const auto response = http_(request);
  if (!response) return unreachable(response.error().message);
  if (response->status == 404) return std::nullopt;
  const Json lease = json_from(response->body);
  if (response->status != 200 || lease.is_null())
    return unreachable(cat("the API server answers with status ", response->status));
  return parse_utc(text_at(lease, {"spec", "renewTime"}));
}

}  // namespace nodesmith
