#include "agent/cli/commands/pool_cluster.h"

#include "agent/kube/pages.h"
#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"

namespace nodesmith {

Result<ObjectsByKey> listed(KubeClient& client, const std::string& path, Json (*keep)(const Json&)) {
  ObjectsByKey objects;
  TRY(client.list(path, [&](Json&& object) {
    const std::string name = text_at(object, {"metadata", "name"});
    Json& kept = objects[object_key(object)];
    kept = keep == nullptr ? std::move(object) : keep(object);
    kept["metadata"]["name"] = name;
  }));
  return objects;
}

std::string agent_pods_path() { return cat("/api/v1/pods", names::agents_query); }

Result<ObjectsByKey> list_profiles(KubeClient& client) {
  auto profiles = listed(client, names::profiles_path);
  if (profiles || profiles.error().reason != Reason::ApiNotFound) return profiles;
  return fail(Reason::ApiNotFound, "", "this cluster does not know NodeProfiles", "install the chart");
}

Result<Json> get_profile(KubeClient& client, const std::string& name) {
  auto profile = client.get(names::profile_path(name));
  if (profile || profile.error().reason != Reason::ApiNotFound) return profile;
  const auto all = list_profiles(client);
  if (!all && all.error().reason == Reason::ApiNotFound) return Failure(all.error());
  Strings known;
  for (const auto& [key, one] : all.value_or(ObjectsByKey())) known.push_back(key);
  return fail(Reason::ApiNotFound, name, "there is no such NodeProfile",
              known.empty() ? "" : "the cluster has " + join(known, ", "));
}

Result<std::vector<PoolNode>> list_nodes(KubeClient& client) {
  return nodes_from(TRY(listed(client, names::nodes_path, slim_node)),
                    listed(client, agent_pods_path(), slim_pod).value_or(ObjectsByKey()));
}

Result<Json> controller_lease(KubeClient& client) {
  const ObjectsByKey leases =
      TRY(listed(client, cat("/apis/coordination.k8s.io/v1/leases", names::name_query, names::controller_lease)));
  // An earlier installation may have left one in another namespace.
  Json latest;
  for (const auto& [key, lease] : leases) {
    if (text_at(lease, {"spec", "renewTime"}) >= text_at(latest, {"spec", "renewTime"})) latest = lease;
  }
  return latest;
}

Result<bool> has_unseen_input(KubeClient& client, const Json& profile) {
  for (const auto& [path, version] : texts_at(profile, {"status", "inputs"})) {
    if (!path.starts_with("/api")) continue;
    const auto object = client.get(path);
    if (!object && object.error().reason != Reason::ApiNotFound) return Failure(object.error());
    if (text_at(object.value_or(Json()), {"metadata", "resourceVersion"}) != version) return true;
  }
  return false;
}

}  // namespace nodesmith
