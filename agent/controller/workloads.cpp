#include "agent/controller/workloads.h"

#include <algorithm>

#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"

namespace nodesmith {
namespace {

constexpr const char* bindings_path = "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings";
/// The chart makes it, with no subjects.
constexpr const char* agents_binding = "nodesmith-agent";

/// Changes when anyone edits it, but for a DaemonSet's status.
Json only_edition(const Json& object) {
  const Json& metadata = at(object, {"metadata"});
  const std::int64_t generation = number_at(metadata, {"generation"});
  return {{"pool", text_at(metadata, {"labels", names::profile})},
          {"edition", cat(text_at(metadata, {"uid"}), ' ',
                          generation > 0 ? cat(generation) : text_at(metadata, {"resourceVersion"}))}};
}

}  // namespace

Workloads::Workloads(KubeClient client, WatchCaches& caches, const Installation& installation)
    : client_(std::move(client)),
      installation_(&installation),
      pods_(&caches.add({.path = collection_of("Pod") + names::agents_query, .keep = slim_pod})),
      binding_(&caches.add({cat(bindings_path, names::name_query, agents_binding)})) {
  for (const char* kind : {"ServiceAccount", "Role", "RoleBinding", "DaemonSet"}) {
    objects_[kind] =
        &caches.add({.path = collection_of(kind) + names::agents_query, .metadata_only = true, .keep = only_edition});
  }
}

std::string Workloads::collection_of(const std::string& kind) const {
  return names::collection(kind, installation_->name_space);
}

std::optional<Problem> Workloads::trouble() const {
  for (const auto& [kind, cache] : objects_) {
    if (auto problem = cache->trouble()) return problem;
  }
  return pods_->trouble() ? pods_->trouble() : binding_->trouble();
}

void Workloads::note_unlabelled(const Fleet& seen) {
  unlabelled_.clear();
  for (const auto& node : seen.nodes) {
    for (const auto& agent : node.agents) {
      const auto pool = seen.pools.find(agent.profile);
      if (pool != seen.pools.end() && pool->second.lists(node) && !is_among(agent.profile, node.enrolled) &&
          node.unwritable.empty())
        unlabelled_.insert(agent.profile);
    }
  }
}

Status Workloads::admit(const std::map<std::string, Pool>& pools) {
  Json::array_t subjects;
  for (const auto& [name, pool] : pools) {
    if (!pool.revision.empty()) subjects.push_back(account_subject(name, *installation_));
  }
  const std::string path = cat(bindings_path, '/', agents_binding);
  if (binding_->objects().empty())
    return fail(Reason::ApiRefused, path, "it is missing, so no agent may report", "install the chart again");
  if (items_at(binding_->objects().begin()->second, {"subjects"}) == subjects) return {};
  binding_->offer(TRY(client_.patch(path, {{"subjects", subjects}})));
  return {};
}

Status Workloads::provide(const Json& profile, Json wanted) {
  const std::string kind = text_at(wanted, {"kind"});
  const std::string name = text_at(wanted, {"metadata", "name"});
  const std::string path = cat(collection_of(kind), '/', name);
  WatchCache& cache = *objects_.at(kind);
  const auto present = cache.objects().find(cat(installation_->name_space, '/', name));
  set_owner(wanted, profile);
  const std::string manifest = json_text(wanted);
  if (present != cache.objects().end() && applied_[path] == manifest + text_at(present->second, {"edition"})) return {};
  const Json result = TRY(client_.apply(path, wanted));
  cache.offer(result);
  applied_[path] = manifest + text_at(only_edition(result), {"edition"});
  return {};
}

Status Workloads::settle(const Json& profile, const Pool& pool, const Strings& revisions,
                         const std::vector<PoolNode>& nodes) {
  if (pool.revision.empty()) return {};
  for (Json& object : access_objects(pool.name, revisions, *installation_)) TRY(provide(profile, std::move(object)));
  if (unlabelled_.contains(pool.name)) return {};

  // Kubernetes counts the agent of a dead node as unavailable, and one such would hold up a new image for all.
  std::size_t size = 0;
  std::size_t dead = 0;
  for (const auto& node : nodes) {
    if (!is_among(pool.name, node.enrolled)) continue;
    ++size;
    dead += node.ready == PoolNode::Ready::Yes ? 0 : 1;
  }
  Budget budget = pool.rollout.max_unavailable;
  if (dead > 0) budget = {static_cast<int>(budget.of(size) + dead), false};
  TRY(provide(profile, daemon_set(pool.name, budget, *installation_)));

  // Release 0.1 had a second one, for the nodes that leave.
  for (const auto& [key, set] : objects_.at("DaemonSet")->objects()) {
    const std::string name = text_at(set, {"metadata", "name"});
    if (text_at(set, {"pool"}) == pool.name && name != names::daemon_set(pool.name))
      TRY(client_.remove(cat(collection_of("DaemonSet"), '/', name)));
  }
  return {};
}

}  // namespace nodesmith
