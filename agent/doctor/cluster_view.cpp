#include "agent/doctor/cluster_view.h"

#include <algorithm>

#include "agent/engine/node/kubelet.h"
#include "agent/kube/conditions.h"
#include "agent/kube/connection.h"
#include "agent/kube/pages.h"
#include "base/secrets.h"
#include "hostexec/http.h"
#include "render/formats/quantity.h"

namespace nodesmith {
namespace {

using Get = std::function<Result<Json>(const std::string& path)>;

std::string masked_line(const std::string& text) { return join(output_excerpt(single_spaced(text), 1), ""); }

Amounts amounts_at(const Json& json, JsonPath path) {
  Amounts amounts;
  for (const auto& [resource, quantity] : texts_at(json, path)) {
    // The API server writes 1000 as "1k".
    if (const auto amount = parse_size(quantity); amount > 0U && contains(resource, "/")) amounts[resource] = *amount;
  }
  return amounts;
}

void read_node(const Json& node, ClusterView& view) {
  const Json& ready = condition_in(node, "Ready");
  view.registered = true;
  view.labels = texts_at(node, {"metadata", "labels"});
  view.ready = text_at(ready, {"status"}) == "True";
  view.why_unready = masked_line(text_at(ready, {"message"}));
  view.cordoned = flag_at(node, {"spec", "unschedulable"});
  view.capacity = amounts_at(node, {"status", "capacity"});
  view.allocatable = amounts_at(node, {"status", "allocatable"});
  for (const Json& taint : items_at(node, {"spec", "taints"})) {
    const std::string effect = text_at(taint, {"effect"});
    if (effect != "PreferNoSchedule")
      view.taints.push_back({text_at(taint, {"key"}), text_at(taint, {"value"}), effect});
  }
}

/// The scheduler counts what runs side by side, or an init container that needs more.
std::vector<Amounts> holders_of(const Json& pod) {
  std::vector<Amounts> holders;
  Amounts lasting;
  Amounts peak;
  for (const std::string_view kind : {"initContainers", "containers"}) {
    for (const Json& container : items_at(pod, {"spec", kind})) {
      const Amounts requests = amounts_at(container, {"resources", "requests"});
      const bool lasts = kind == "containers" || text_at(container, {"restartPolicy"}) == "Always";
      for (const auto& [resource, amount] : requests) {
        peak[resource] = std::max(peak[resource], lasting[resource] + amount);
        if (lasts) lasting[resource] += amount;
      }
      if (lasts && !requests.empty()) holders.push_back(requests);
    }
  }
  for (auto& [resource, amount] : peak) amount -= lasting[resource];
  std::erase_if(peak, [](const auto& beyond) { return beyond.second == 0; });
  if (!peak.empty()) holders.push_back(std::move(peak));
  return holders;
}

PodView read_pod(const Json& pod) {
  PodView view{.name_space = text_at(pod, {"metadata", "namespace"}),
               .name = text_at(pod, {"metadata", "name"}),
               .runtime_class = text_at(pod, {"spec", "runtimeClassName"}),
               .holders = holders_of(pod),
               .ready = text_at(condition_in(pod, "Ready"), {"status"}) == "True"};
  for (const std::string_view kind : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : items_at(pod, {"status", kind})) {
      const std::string reason = text_at(container, {"state", "waiting", "reason"});
      if (view.trouble.empty()) view.trouble = reason;
      if (!is_among(reason, {"ImagePullBackOff", "ErrImagePull"})) continue;
      view.failed_pulls.push_back(
          {text_at(container, {"image"}), masked_line(text_at(container, {"state", "waiting", "message"}))});
    }
  }
  if (view.trouble.empty()) view.trouble = text_at(pod, {"status", "phase"});
  return view;
}

Status read_pods(const Get& get, ClusterView& view) {
  const std::string path =
      with_query("/api/v1/pods", "fieldSelector",
                 cat("spec.nodeName=", view.name, ",status.phase!=Succeeded,status.phase!=Failed"));
  constexpr int most_pages = 100;
  std::string next;
  for (int pages = 0; pages < most_pages; ++pages) {
    const Json page = TRY(get(page_path(path, next)));
    if (!is_page(page)) break;
    for (const Json& pod : items_at(page, {"items"})) view.pods.push_back(read_pod(pod));
    next = text_at(page, {"metadata", "continue"});
    if (next.empty()) return {};
  }
  return fail(Reason::ApiServerUnreachable, "/api/v1/pods", "the answer is not a list of one node's pods");
}

/// A null if there is no such object.
Result<Json> find(const Get& get, std::string_view collection, const std::string& name) {
  if (!is_word(name, ".-")) return fail(Reason::InvalidValue, escaped(name), "it is not the name of an object");
  auto object = get(cat(collection, '/', name));
  if (!object && object.error().reason == Reason::ApiNotFound) return Json();
  return object;
}

Result<ClusterView> read_view(const Get& get, const std::string& name, Strings classes) {
  ClusterView view{.name = name};
  const Json node = TRY(find(get, "/api/v1/nodes", name));
  if (node.is_null()) return view;
  read_node(node, view);
  TRY(read_pods(get, view));
  for (const auto& pod : view.pods) {
    if (!pod.runtime_class.empty()) add_once(classes, pod.runtime_class);
  }
  for (const auto& wanted : classes) {
    const Json found = TRY(find(get, "/apis/node.k8s.io/v1/runtimeclasses", wanted));
    auto& known = view.classes[wanted];
    if (!found.is_null()) known = {text_at(found, {"handler"}), texts_at(found, {"scheduling", "nodeSelector"})};
  }
  return view;
}

/// KubeClient reads credentials only from this process's own files.
Result<Json> get_as_kubelet(HttpRequest request, const std::string& path) {
  const std::string server = printable(mask_secrets(request.url));
  request.url += path;
  const auto response = send_http(request);
  if (!response) return fail(Reason::ApiServerUnreachable, server, masked_line(response.error().message));
  Json body = json_from(response->body);
  if (response->status == 200 && body.is_object()) return body;
  return fail(response->status == 404 ? Reason::ApiNotFound : Reason::ApiRefused, path.substr(0, path.find('?')),
              cat("the API server answers with status ", response->status), masked_line(text_at(body, {"message"})));
}

}  // namespace

std::uint64_t amount_of(const Amounts& amounts, const std::string& resource) {
  const auto found = amounts.find(resource);
  return found == amounts.end() ? 0 : found->second;
}

std::string ClusterView::label(const std::string& key) const {
  const auto found = labels.find(key);
  return found == labels.end() ? "" : found->second;
}

Result<ClusterView> view_with_kubeconfig(const std::string& kubeconfig, const std::string& name,
                                         const Strings& classes) {
  KubeClient client = TRY(KubeClient::open({.kubeconfig = kubeconfig}));
  return read_view([&](const std::string& path) { return client.get(path); }, name, classes);
}

Result<ClusterView> view_as_kubelet(const Node& node, const std::string& kubeconfig, const std::string& name,
                                    const Strings& classes) {
  HttpRequest request = TRY(request_as_kubelet(node, kubeconfig));
  request.timeout = kube_request_timeout;
  return read_view([&](const std::string& path) { return get_as_kubelet(request, path); }, name, classes);
}

}  // namespace nodesmith
