#include "agent/doctor/rules.h"

#include <algorithm>

#include "agent/doctor/verdicts.h"
#include "agent/engine/resources/image_archive.h"

namespace nodesmith {
namespace {

constexpr const char* pool_label = "node.tke.cloud.tencent.com/machineset";

/// Those of `wanted` that the Node does not have, as "key=value".
Strings lacking(const ClusterView& view, const Labels& wanted) {
  Strings missing;
  for (const auto& [key, value] : wanted) {
    if (!view.labels.contains(key) || view.label(key) != value) missing.push_back(cat(key, '=', value));
  }
  return missing;
}

Check readiness(const ClusterView& view) {
  if (view.ready) return {"node", "ready", Pass, cat(view.name, " is Ready")};
  return {"node", "ready", Fail,
          cat(view.name, " is not Ready", view.why_unready.empty() ? "" : ": ", view.why_unready),
          "no pod is scheduled here until it is; read the journals of the kubelet and containerd"};
}

Check cordon(const ClusterView& view) {
  if (!view.cordoned) return {"node", "cordon", Pass, "it is not cordoned"};
  return {"node", "cordon", Warn, "it is cordoned, so new pods stay Pending",
          cat("unless a drain is under way: kubectl uncordon ", view.name)};
}

Check taints(const ClusterView& view) {
  Strings keeping_off;
  for (const auto& [key, value, effect] : view.taints) {
    // These only repeat the two checks before.
    if (view.cordoned && key == "node.kubernetes.io/unschedulable") continue;
    if (!view.ready && is_among(key, {"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"})) continue;
    keeping_off.push_back(cat(key, value.empty() ? "" : "=", value, ':', effect));
  }
  if (keeping_off.empty()) return {"node", "taints", Pass, "it has no taint of its own that keeps pods off"};
  return {"node", "taints", Warn, cat("it has ", join(keeping_off, ", ")),
          "a pod stays Pending unless it tolerates each; add the tolerations, or have the taint lifted"};
}

Check pool(const ClusterView& view, const Purpose& purpose) {
  const std::string id = view.label(pool_label);
  std::string seen = id.empty() ? cat("it has no label ", pool_label) : cat("it has ", pool_label, '=', id);
  Strings strangers;
  for (const auto& [owner, selector] : purpose.selectors) {
    if (const Strings missing = lacking(view, selector); !missing.empty())
      strangers.push_back(cat(owner, " selects ", join(missing, ", "), ", which it lacks"));
  }
  if (!strangers.empty()) {
    return {"node", "pool", Warn, cat(seen, "; ", join(strangers, "; ")),
            "label the Node, or check that this is the profile of its pool"};
  }
  // Only TKE has qGPU. Elsewhere, pools have other labels.
  if (id.empty() && purpose.has("qgpu"))
    return {"node", "pool", Warn, seen,
            "a pod that selects its pool by that label stays Pending; check its nodeSelector"};
  return {"node", "pool", Pass, seen};
}

std::string registry_of(const std::string& image) { return split(full_image_name(image), '/').front(); }

Checks image_pulls(const ClusterView& view, const Purpose& purpose) {
  struct Failing {
    Strings pods;
    std::string message;
  };
  std::map<std::string, Failing> by_registry;
  for (const auto& pod : view.pods) {
    for (const auto& pull : pod.failed_pulls) {
      Failing& failing = by_registry[registry_of(pull.image)];
      add_once(failing.pods, cat(pod.key(), " (", pull.image, ')'));
      // While it backs off, a kubelet may say no more than that.
      if (pull.message.size() > failing.message.size()) failing.message = pull.message;
    }
  }
  if (by_registry.empty()) return {{"node", "image-pulls", Pass, "no pod here has failed to pull an image"}};
  Checks checks;
  for (const auto& [registry, failing] : by_registry) {
    const std::string file = purpose.hosts_file(registry);
    checks.push_back(
        {"node", "image-pulls", Warn,
         cat(some_of(failing.pods), " cannot pull from ", registry, ", for which the node has ",
             file.empty() ? "no hosts.toml" : file, failing.message.empty() ? "" : ": ", failing.message),
         "a failed pull is no failed computation: the container has not run; check the image's name, the "
         "way to the registry and the credentials, or serve the same image from a mirror that the node reaches"});
  }
  return checks;
}

Check runtime_class(const ClusterView& view, const Advertisement& advertisement) {
  const std::string it = cat("the RuntimeClass ", advertisement.handler);
  const auto found = view.classes.find(advertisement.handler);
  // GPU pods name no class, as a rule.
  const auto verdict = advertisement.name == "nvidia" ? Warn : Fail;
  if (found == view.classes.end() || !found->second) {
    return {
        advertisement.name, "runtime-class", verdict, cat(it, " does not exist, so a pod that names it is refused"),
        cat("the controller creates it for a pool; without one, create it with the handler ", advertisement.handler)};
  }
  const ClassView& existing = *found->second;
  if (existing.handler != advertisement.handler) {
    return {advertisement.name, "runtime-class", Warn,
            cat(it, " has the handler ", existing.handler, ", not ", advertisement.handler),
            "its pods run only where containerd has that handler; to change it, delete the class and create it again"};
  }
  if (const Strings missing = lacking(view, existing.selector); !missing.empty()) {
    return {advertisement.name, "runtime-class", verdict,
            cat(it, " selects ", join(missing, ", "), ", which this Node lacks"),
            "its pods stay Pending or go elsewhere until the Node has those labels"};
  }
  return {advertisement.name, "runtime-class", Pass, cat(it, " exists, and lets its pods come here")};
}

Check ready_labels(const ClusterView& view, const Advertisement& advertisement, const Labels& wanted) {
  const Strings missing = lacking(view, wanted);
  if (missing.empty())
    return {advertisement.name, "ready-labels", Pass, cat("the Node has ", join(lacking({}, wanted), ", "))};
  const bool ceded = !advertisement.ceded_under.empty() && lacking(view, advertisement.ceded_under).empty();
  return {
      advertisement.name, "ready-labels", Warn, cat("the Node lacks ", join(missing, ", ")),
      cat("in a pool the controller sets them once the checks and the smoke pod pass, and nodesmith pool status says "
          "what it waits for",
          ceded ? cat("; under ", join(lacking({}, advertisement.ceded_under), ", "),
                      " another installer sets all but ", ready_label(advertisement.name))
                : "")};
}

Checks classes_of_pods(const ClusterView& view) {
  Strings orphans;
  for (const auto& pod : view.pods) {
    const auto found = view.classes.find(pod.runtime_class);
    if (found != view.classes.end() && !found->second) orphans.push_back(cat(pod.key(), " (", pod.runtime_class, ')'));
  }
  if (orphans.empty()) return {};
  return {{"node", "pod-classes", Fail, cat("the RuntimeClass of ", some_of(orphans), " does not exist"),
           "the kubelet cannot make a sandbox for such a pod; create the class again"}};
}

}  // namespace

bool Purpose::has(const std::string& advertisement) const {
  return std::ranges::find(advertisements, advertisement, &Advertisement::name) != advertisements.end();
}

Checks judge_node(const ClusterView& view, const Purpose& purpose) {
  Checks checks = {readiness(view), cordon(view), taints(view), pool(view, purpose)};
  std::ranges::move(classes_of_pods(view), std::back_inserter(checks));
  std::ranges::move(image_pulls(view, purpose), std::back_inserter(checks));
  return checks;
}

Checks judge_advertisements(const ClusterView& view, const Purpose& purpose) {
  Checks checks;
  for (const auto& advertisement : purpose.advertisements) {
    if (!advertisement.handler.empty() && (purpose.declared || advertisement.name != "nvidia"))
      checks.push_back(runtime_class(view, advertisement));
    Labels wanted = advertisement.ready;
    // Ours is not owed to a node that no profile has prepared.
    if (!purpose.declared) wanted.erase(ready_label(advertisement.name));
    if (!wanted.empty()) checks.push_back(ready_labels(view, advertisement, wanted));
  }
  return checks;
}

}  // namespace nodesmith
