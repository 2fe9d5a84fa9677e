#include "agent/pool/node_objects.h"

#include <algorithm>

#include "agent/kube/conditions.h"
#include "agent/pool/names.h"
#include "agent/pool/records.h"

namespace nodesmith {
namespace {

/// Of a report's annotation, or a revert's label.
std::string pool_in(const std::string& key) { return key.substr(key.find('/') + 1); }

/// It copies no label, since each pass asks this of each Node.
void patch_labels(Json& patch, const Json& present, const PoolNode& wanted) {
  const auto is_revert = [](const std::string& name) { return name.starts_with(names::revert_prefix); };
  const auto give = [&](const std::string& name, const std::string& value) {
    const auto* held = at(present, {name}).get_ptr<const std::string*>();
    if (held == nullptr || *held != value) patch["metadata"]["labels"][name] = value;
  };
  for (const auto& label : present.items()) {
    const std::string& name = label.key();
    if (is_revert(name) ? !is_among(pool_in(name), wanted.reverting) : !wanted.labels.contains(name))
      patch["metadata"]["labels"][name] = nullptr;
  }
  for (const auto& [name, value] : wanted.labels) {
    if (!is_revert(name)) give(name, value);
  }
  for (const auto& profile : wanted.reverting) give(names::revert_prefix + profile, "true");
}

Strings allocatable_on(const Json& node) {
  Strings resources;
  for (const auto& [name, amount] : texts_at(node, {"status", "allocatable"})) {
    // The API server has one way to write none.
    if (amount != "0") resources.push_back(name);
  }
  return resources;
}

bool is_startup_taint(const Json& taint) { return text_at(taint, {"key"}) == names::startup_taint; }

bool has_startup_taint(const Json& node) {
  return std::ranges::any_of(items_at(node, {"spec", "taints"}), is_startup_taint);
}

Labels annotations_for(const PoolNode& node) {
  Strings revisions;
  for (const auto& [profile, report] : node.reports) {
    if (!report.applied.empty()) revisions.push_back(cat(profile, '=', report.applied));
  }
  return {{names::profiles, join(node.profiles, ",")},
          {names::revisions, join(revisions, ",")},
          {names::turn, node.turn ? turn_text(*node.turn) : ""},
          {names::advertisements, advertisements_text(node.advertisements)},
          {names::cordoned, node.cordon_is_ours ? "true" : ""}};
}

}  // namespace

Json slim_node(const Json& node) {
  Json slim = {
      {"metadata", {{"labels", at(node, {"metadata", "labels"})}, {"uid", at(node, {"metadata", "uid"})}}},
      {"spec",
       {{"taints", at(node, {"spec", "taints"})}, {"unschedulable", flag_at(node, {"spec", "unschedulable"})}}}};
  for (const auto& [name, value] : texts_at(node, {"metadata", "annotations"})) {
    if (contains(name, "nodesmith.dev/")) slim["metadata"]["annotations"][name] = value;
  }
  for (const auto& condition : items_at(node, {"status", "conditions"})) {
    const std::string type = text_at(condition, {"type"});
    if (type == names::condition) slim["status"]["conditions"].push_back(condition);
    if (type == "Ready")
      slim["status"]["conditions"].push_back({{"type", type}, {"status", at(condition, {"status"})}});
  }
  for (const auto& [name, amount] : texts_at(node, {"status", "allocatable"})) {
    if (contains(name, "/")) slim["status"]["allocatable"][name] = amount;
  }
  slim["status"]["nodeInfo"]["bootID"] = text_at(node, {"status", "nodeInfo", "bootID"});
  return slim;
}

Json slim_pod(const Json& pod) {
  // A DaemonSet's pod names its node in its affinity until it is scheduled.
  std::string node = text_at(pod, {"spec", "nodeName"});
  for (const auto& term : items_at(pod, {"spec", "affinity", "nodeAffinity",
                                         "requiredDuringSchedulingIgnoredDuringExecution", "nodeSelectorTerms"})) {
    for (const auto& field : items_at(term, {"matchFields"})) {
      for (const auto& value : items_at(field, {"values"})) node = text_at(value, {});
    }
  }
  Json slim = {{"node", node},
               {"profile", text_at(pod, {"metadata", "labels", names::profile})},
               {"revision", text_at(pod, {"metadata", "labels", names::revision})}};
  for (const auto& condition : items_at(pod, {"status", "conditions"})) {
    const bool holds = text_at(condition, {"status"}) == "True";
    if (text_at(condition, {"type"}) == "Ready") slim["ready"] = holds;
    if (text_at(condition, {"type"}) == "PodScheduled" && !holds) slim["trouble"] = text_at(condition, {"reason"});
  }
  for (const auto& container : items_at(pod, {"status", "containerStatuses"})) {
    const std::string reason = text_at(container, {"state", "waiting", "reason"});
    if (!is_among(reason, {"", "ContainerCreating"})) slim["trouble"] = reason;
  }
  return slim;
}

PoolNode node_from(const Json& node) {
  PoolNode read{text_at(node, {"metadata", "name"}), text_at(node, {"metadata", "resourceVersion"}),
                texts_at(node, {"metadata", "labels"}), PoolNode::Ready::No};
  const std::string ready = text_at(condition_in(node, "Ready"), {"status"});
  if (ready == "True") read.ready = PoolNode::Ready::Yes;
  if (ready == "Unknown") read.ready = PoolNode::Ready::Unknown;
  for (const auto& [name, value] : texts_at(node, {"metadata", "annotations"})) {
    const auto report = name.starts_with(names::report_prefix) ? report_from(value) : std::nullopt;
    if (report) read.reports[pool_in(name)] = *report;
    if (name == names::turn) read.turn = turn_from(value);
    if (name == names::advertisements) read.advertisements = advertisements_from(value);
    if (name == names::profiles && !value.empty()) read.profiles = split(value, ',');
    if (name == names::cordoned) read.cordon_is_ours = true;
  }
  for (const auto& [name, value] : read.labels) {
    if (name.starts_with(names::revert_prefix)) read.reverting.push_back(pool_in(name));
  }
  read.boot_id = text_at(node, {"status", "nodeInfo", "bootID"});
  read.allocatable = allocatable_on(node);
  read.starting = has_startup_taint(node);
  read.cordoned = flag_at(node, {"spec", "unschedulable"});
  return read;
}

std::vector<PoolNode> nodes_from(const std::map<std::string, Json>& nodes,
                                 const std::map<std::string, Json>& agent_pods) {
  std::vector<PoolNode> all;
  all.reserve(nodes.size());
  for (const auto& [name, node] : nodes) all.push_back(node_from(node));
  for (const auto& [name, pod] : agent_pods) {
    const std::string home = text_at(pod, {"node"});
    const auto node = std::ranges::lower_bound(all, home, {}, &PoolNode::name);
    if (node == all.end() || node->name != home) continue;
    node->agents.push_back(
        {text_at(pod, {"profile"}), text_at(pod, {"revision"}), flag_at(pod, {"ready"}), text_at(pod, {"trouble"})});
  }
  return all;
}

Json node_patch(const Json& object, const PoolNode& wanted) {
  const Json& annotations = at(object, {"metadata", "annotations"});
  Json patch;
  for (const auto& [name, value] : annotations_for(wanted)) {
    if (text_at(annotations, {name}) != value)
      patch["metadata"]["annotations"][name] = value.empty() ? Json() : Json(value);
  }
  for (const auto& [name, value] : annotations.items()) {
    // One that cannot be read may be a later release's.
    if (name.starts_with(names::report_prefix) && !wanted.reports.contains(pool_in(name)) &&
        report_from(text_at(value, {})))
      patch["metadata"]["annotations"][name] = nullptr;
  }
  patch_labels(patch, at(object, {"metadata", "labels"}), wanted);
  if (flag_at(object, {"spec", "unschedulable"}) != wanted.cordoned) patch["spec"]["unschedulable"] = wanted.cordoned;
  if (has_startup_taint(object) && !wanted.starting) {
    Json::array_t taints = items_at(object, {"spec", "taints"});
    std::erase_if(taints, is_startup_taint);
    patch["spec"]["taints"] = taints;
  }
  if (!patch.is_null()) patch["metadata"]["resourceVersion"] = text_at(object, {"metadata", "resourceVersion"});
  return patch;
}

}  // namespace nodesmith
