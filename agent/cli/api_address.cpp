#include "agent/cli/api_address.h"

#include <fcntl.h>

#include "agent/engine/node/kubelet.h"
#include "agent/kube/discovery.h"
#include "hostexec/log.h"
#include "render/distributions/distributions.h"
#include "render/node/service.h"

namespace nodesmith {
namespace {

Strings kubeconfig_places(const Node& node) {
  // Those of kubeadm, of the managed clouds and kOps, and of k0s.
  Strings places = {"/etc/kubernetes/kubelet.conf", "/var/lib/kubelet/kubeconfig", "/var/lib/k0s/kubelet.conf"};
  // From the files alone: this is asked again and again in an outage, and the node's own facts run containerd.
  Facts facts{.files = &node.root};
  std::ignore = recognise_distribution(facts, "");
  const auto service = load_kubelet_service(facts);
  if (const auto named = service ? service->flag({"kubeconfig"}) : std::nullopt)
    places.insert(places.begin(), path_under("/", *named));
  return places;
}

}  // namespace

Result<ApiAddress> kubelet_api_address(const Node& node) {
  const KubeconfigHost host = kubeconfig_host(node);
  const Strings places = kubeconfig_places(node);
  std::optional<Problem> first;
  for (const auto& path : places) {
    const auto access = read_kubeconfig(host, {.files = {path}, .lenient = true});
    if (!access && !first) first = access.error();
    if (!access || access->server.empty()) continue;
    if (!access->server.starts_with("https://") || contains(access->server, "@"))
      return fail(Reason::NoCluster, path, "its server is not a plain https URL");
    return ApiAddress{access->server, access->tls_server_name};
  }
  return Failure(first.value_or(Problem{Reason::NoCluster, places.front(), "it is missing, or names no server"}));
}

Status note_api_address(const Node& node, const std::string& file) {
  const auto address = kubelet_api_address(node);
  const Fd out(open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!out) return fail_errno(file, "create it");
  if (!address) {
    Problem problem = address.error();
    problem.hint = "only the service address is tried; the chart's apiServer names another";
    log_warning(problem);
    return {};
  }
  log_step("the kubelet finds the API server at " + escaped(address->server));
  return write_all(out.get(),
                   json_text({{"server", address->server}, {"tlsServerName", address->tls_server_name}}) + '\n', file);
}

std::optional<ApiAddress> noted_api_address(const std::string& file) {
  const Json noted = json_from(this_host().read(file).value_or(""));
  if (!noted.is_object()) return std::nullopt;
  return ApiAddress{text_at(noted, {"server"}), text_at(noted, {"tlsServerName"})};
}

}  // namespace nodesmith
