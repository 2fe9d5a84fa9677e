#include "agent/controller/drain.h"

#include <algorithm>

#include "base/secrets.h"

namespace nodesmith {
namespace {

struct Tenant {
  std::string name_space;
  std::string name;
  std::string uid;
  bool leaving = false;
};

bool stays(const Json& pod, const std::string& own_namespace) {
  const bool of_daemon_set = std::ranges::any_of(items_at(pod, {"metadata", "ownerReferences"}), [](const Json& owner) {
    return text_at(owner, {"kind"}) == "DaemonSet";
  });
  const bool is_ours =
      text_at(pod, {"metadata", "namespace"}) == own_namespace &&
      is_among(text_at(pod, {"metadata", "labels", "app.kubernetes.io/component"}), {"controller", "uninstall"});
  return of_daemon_set || is_ours || !at(pod, {"metadata", "annotations", "kubernetes.io/config.mirror"}).is_null() ||
         is_among(text_at(pod, {"status", "phase"}), {"Succeeded", "Failed"});
}

/// Why it may not go; empty if it may.
Result<std::string> evict(KubeClient& client, const Tenant& pod) {
  // A StatefulSet's next pod has the same name, on another node.
  const KubeAnswer answer =
      TRY(client.post_once(cat("/api/v1/namespaces/", pod.name_space, "/pods/", pod.name, "/eviction"),
                           {{"apiVersion", "policy/v1"},
                            {"kind", "Eviction"},
                            {"metadata", {{"namespace", pod.name_space}, {"name", pod.name}}},
                            {"deleteOptions", {{"preconditions", {{"uid", pod.uid}}}}}}));
  if (answer.status < 300 || answer.status == 404 || answer.status == 409) return "";
  // Only the cause names the budget.
  const auto& causes = items_at(answer.body, {"details", "causes"});
  const std::string why = text_at(causes.empty() ? answer.body : causes.front(), {"message"});
  return why.empty() ? cat("status ", answer.status) : printable(why);
}

}  // namespace

Result<std::string> drain_round(KubeClient& client, const std::string& node, const std::string& own_namespace) {
  std::vector<Tenant> pods;
  TRY(client.list("/api/v1/pods?fieldSelector=spec.nodeName%3D" + node, [&](Json&& pod) {
    if (stays(pod, own_namespace)) return;
    pods.push_back({text_at(pod, {"metadata", "namespace"}), text_at(pod, {"metadata", "name"}),
                    text_at(pod, {"metadata", "uid"}), !at(pod, {"metadata", "deletionTimestamp"}).is_null()});
  }));
  std::string denial;
  for (const auto& pod : pods) {
    const std::string why = pod.leaving ? "" : TRY(evict(client, pod));
    if (denial.empty() && !why.empty())
      denial = cat("the pod ", pod.name_space, '/', pod.name, " may not be evicted: ", why);
  }
  if (!denial.empty() || pods.empty()) return denial;
  return cat("the pod ", pods.front().name_space, '/', pods.front().name, " has not ended yet");
}

}  // namespace nodesmith
