#include <algorithm>

#include "agent/doctor/rules.h"
#include "agent/doctor/verdicts.h"
#include "render/runtimes/runtime.h"

namespace nodesmith {
namespace {

constexpr const char* whole_gpu = "nvidia.com/gpu";
constexpr const char* enable_label = "qgpu-device-enable";
constexpr const char* unit_label = "tke.cloud.tencent.com/qgpu.memory-unit";
constexpr std::uint64_t cores_in_a_card = 100;

std::uint64_t requested(const PodView& pod, const std::string& resource) {
  std::uint64_t sum = 0;
  for (const auto& holder : pod.holders) sum += amount_of(holder, resource);
  return sum;
}

bool advertises_qgpu(const ClusterView& view) {
  return amount_of(view.allocatable, qgpu_core) + amount_of(view.allocatable, qgpu_memory) > 0;
}

Check allocators(const ClusterView& view) {
  if (amount_of(view.allocatable, whole_gpu) == 0 || !advertises_qgpu(view))
    return {"gpu", "allocators", Pass, "no card is offered by two allocators"};
  return {"gpu", "allocators", Fail,
          cat("both ", whole_gpu, " and qGPU's resources are allocatable, so one card can be given out twice"),
          "drain the node, and keep either NVIDIA's device plugin or qgpu-manager off it"};
}

Check cube_labels(const ClusterView& view) {
  Strings cube;
  Strings erox;
  for (const auto& [key, value] : view.labels) {
    if (is_among(key, {"agc.cloud.tencent.com/cube", "agc.cloud.tencent.com/cube-ready"}) && value == "true")
      cube.push_back(cat(key, '=', value));
    // Its labels are not published, so the word in a key is all that there is to go by.
    const Strings words = split(replace_all(replace_all(replace_all(lower(key), "/", "."), "-", "."), "_", "."), '.');
    if (is_among("erox", words) && value != "false") erox.push_back(cat(key, '=', value));
  }
  if (cube.empty() && erox.empty()) return {"gpu", "cube-labels", Pass, "the Node has no label of Cube's or EROX's"};
  const auto verdict = cube.empty() ? Warn : Fail;
  cube.insert(cube.end(), erox.begin(), erox.end());
  return {
      "gpu", "cube-labels", verdict, cat("this GPU node has ", join(cube, ", ")),
      "such labels bring Cube's or EROX's installer and pods, which belong on CPU nodes; take them off the Node and "
      "off its pool's template"};
}

Checks cube_pods(const ClusterView& view, const Purpose& purpose) {
  Strings strays;
  for (const auto& pod : view.pods) {
    const auto found = view.classes.find(pod.runtime_class);
    const bool in_cube = pod.runtime_class == "cube" ||
                         (found != view.classes.end() && found->second && found->second->handler == "cube");
    if (in_cube && requested(pod, whole_gpu) + requested(pod, qgpu_core) + requested(pod, qgpu_memory) > 0)
      strays.push_back(pod.key());
  }
  if (strays.empty() && !purpose.is_for_gpus()) return {};
  if (strays.empty()) return {{"gpu", "cube-pods", Pass, "no GPU pod here has Cube's RuntimeClass"}};
  return {
      {"gpu", "cube-pods", Fail, cat("GPU pods have Cube's RuntimeClass: ", some_of(strays)),
       "a Cube guest has no GPU; leave out runtimeClassName, and if the manifest has none, exempt GPU pods from the "
       "admission policy that adds it"}};
}

Check allocatable(const ClusterView& view, const std::string& runtime, const Strings& resources,
                  const std::string& remedy) {
  Check check{runtime, "allocatable"};
  Strings parts;
  for (const auto& resource : resources) {
    const std::uint64_t usable = amount_of(view.allocatable, resource);
    const std::uint64_t all = amount_of(view.capacity, resource);
    parts.push_back(cat(resource, ": ", usable, all > usable ? cat(" of a capacity of ", all) : ""));
    if (usable == 0 || usable < all) check.verdict = std::max(check.verdict, usable == 0 ? Fail : Warn);
  }
  check.seen = join(parts, ", ");
  if (check.verdict == Fail) check.remedy = remedy;
  if (check.verdict == Warn)
    check.remedy = "the device plugin reports unhealthy devices; read its log, and the kernel's";
  return check;
}

Check room(const ClusterView& view, const std::string& runtime, const Strings& resources) {
  Strings parts;
  Strings holders;
  bool full = false;
  for (const auto& resource : resources) {
    std::uint64_t sum = 0;
    for (const auto& pod : view.pods) {
      sum += requested(pod, resource);
      if (requested(pod, resource) > 0) add_once(holders, pod.key());
    }
    parts.push_back(cat(sum, " of ", amount_of(view.allocatable, resource), ' ', resource));
    full = full || sum >= amount_of(view.allocatable, resource);
  }
  const std::string seen = cat("its pods request ", join(parts, " and "));
  if (!full) return {runtime, "room", Pass, seen};
  return {runtime, "room", Warn, cat(seen, ": ", some_of(holders)),
          "another GPU pod stays Pending until one of them ends, or the pool grows"};
}

/// Only qGPU's scheduler knows which card holds which share, so this gives bounds.
Check whole_card(const ClusterView& view) {
  const std::uint64_t cards = amount_of(view.allocatable, qgpu_core) / cores_in_a_card;
  const auto cards_for = [](std::uint64_t amount, std::uint64_t each) {
    return each == 0 ? 0 : (amount + each - 1) / each;
  };
  std::uint64_t whole = 0;
  std::uint64_t shares = 0;
  Amounts shared;
  for (const auto& pod : view.pods) {
    for (const auto& holder : pod.holders) {
      const std::uint64_t cores = amount_of(holder, qgpu_core);
      const std::uint64_t memory = amount_of(holder, qgpu_memory);
      if (cores >= cores_in_a_card) {
        whole += cards_for(cores, cores_in_a_card);
      } else if (cores + memory > 0) {
        ++shares;
        shared[qgpu_core] += cores;
        shared[qgpu_memory] += memory;
      }
    }
  }
  const std::uint64_t memory_in_a_card = cards == 0 ? 0 : amount_of(view.allocatable, qgpu_memory) / cards;
  const std::uint64_t fewest_shared = std::min(shares, std::max(cards_for(shared[qgpu_core], cores_in_a_card),
                                                                cards_for(shared[qgpu_memory], memory_in_a_card)));
  const std::string seen = cat(counted(cards, "card"), ", ", whole, " taken whole, ", counted(shares, "share"), ": ");
  if (whole + shares < cards)
    return {"qgpu", "whole-card", Pass, cat(seen, "at least ", cards - whole - shares, " free")};
  return {
      "qgpu", "whole-card", Warn,
      cat(seen, whole + fewest_shared >= cards ? "none is free" : "one is free only if the shares lie on few cards"),
      "a pod with qgpu-core: 100 stays Pending until a card has no other pod, however much is free in sum"};
}

Check enabled(const ClusterView& view) {
  if (view.label(enable_label) == "enable")
    return {"qgpu", "enabled", Pass, cat("the Node has ", enable_label, "=enable")};
  return {"qgpu", "enabled", Fail, cat("the Node lacks ", enable_label, "=enable, so qgpu-manager does not come to it"),
          "a pool's template reaches only new nodes; a profile with qgpu sets the label once the node's checks pass"};
}

Check manager(const ClusterView& view) {
  constexpr std::string_view unseen = "; qGPU's scheduler cannot be seen from a node";
  const PodView* found = nullptr;
  for (const auto& pod : view.pods) {
    if (pod.name.starts_with("qgpu-manager") && (found == nullptr || pod.ready)) found = &pod;
  }
  if (found == nullptr) {
    // Resources do not come by themselves, so then it has another name.
    return {
        "qgpu", "manager", amount_of(view.allocatable, qgpu_core) > 0 ? Warn : Fail,
        cat("no qgpu-manager pod is on this node", unseen),
        "install the cluster's qGPU component, and check its DaemonSet's selector and tolerations, and its scheduler"};
  }
  if (found->ready) return {"qgpu", "manager", Pass, cat(found->key(), " is Ready", unseen)};
  return {"qgpu", "manager", Fail, cat(found->key(), " is not Ready: ", found->trouble, unseen),
          cat("kubectl -n ", found->name_space, " logs ", found->name,
              "; it needs a kernel and a driver that it supports")};
}

Check memory_unit(const ClusterView& view) {
  if (const std::string unit = view.label(unit_label); !unit.empty())
    return {"qgpu", "memory-unit", Pass, cat("qgpu-memory counts in units of ", unit)};
  return {"qgpu", "memory-unit", Warn, cat("the Node has no label ", unit_label),
          "qgpu-memory is no fixed number of bytes; find the unit in the qGPU component's settings"};
}

Checks judge_qgpu(const ClusterView& view) {
  const Strings resources = {qgpu_core, qgpu_memory};
  Checks checks = {enabled(view), manager(view),
                   allocatable(view, "qgpu", resources,
                               "check the enable label, qgpu-manager, the kernel and driver combination, and qGPU's "
                               "scheduler, which cannot be seen from a node")};
  if (checks.back().verdict != Fail) checks.insert(checks.end(), {room(view, "qgpu", resources), whole_card(view)});
  checks.push_back(memory_unit(view));
  return checks;
}

Checks judge_nvidia(const ClusterView& view) {
  Checks checks = {allocatable(view, "nvidia", {whole_gpu},
                               "GPU pods stay Pending; run NVIDIA's device plugin on this node, and read its log")};
  if (checks.back().verdict != Fail) checks.push_back(room(view, "nvidia", {whole_gpu}));
  return checks;
}

}  // namespace

Checks judge_gpus(const ClusterView& view, const Purpose& purpose) {
  Checks checks = cube_pods(view, purpose);
  if (!purpose.is_for_gpus()) return checks;
  checks.insert(checks.end(), {cube_labels(view), allocators(view)});
  const bool shares =
      purpose.declared ? purpose.has("qgpu") : view.label(enable_label) == "enable" || advertises_qgpu(view);
  if (shares) {
    std::ranges::move(judge_qgpu(view), std::back_inserter(checks));
  } else if (purpose.has("nvidia") || !purpose.declared) {
    std::ranges::move(judge_nvidia(view), std::back_inserter(checks));
  }
  return checks;
}

}  // namespace nodesmith
