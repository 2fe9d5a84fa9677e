// Keeps the objects in the controller's namespace as the pools need them: revision Secrets and DaemonSets.
#pragma once

#include <map>
#include <string>

#include "agent/kube/watch_cache.h"
#include "agent/manifests/pool_objects.h"

namespace nodesmith {

class Workloads {
 public:
  Workloads(KubeClient client, WatchCaches& caches, const Installation& installation);

  [[nodiscard]] std::optional<Problem> trouble() const;
  /// As `slim_pod` leaves them.
  [[nodiscard]] const std::map<std::string, Json>& agent_pods() const { return pods_->objects(); }
  /// Nothing if the pool has no such revision.
  [[nodiscard]] std::optional<Mode> mode_of(const std::string& pool, const std::string& revision) const;

  /// Gives each pool its `advertisements`. Each revision is fetched once.
  Status read_advertisements(Fleet& fleet);

  Status store_revision(const Json& profile, Json secret);
  /// Its DaemonSet, and the one that reverts while any node needs that. Revisions that the profile's status no longer
  /// lists go, once no pod mounts them and no node has them.
  Status settle(const Json& profile, const Pool& pool, const std::vector<PoolNode>& nodes);

 private:
  using Revision = std::pair<std::string, std::string>;  ///< A pool, and a digest.

  [[nodiscard]] bool can_be_applied(const std::string& pool, const std::string& revision) const;
  Status fetch_advertisements(const Revision& revision);
  Status settle_daemon_set(const Json& profile, Json wanted, bool needed);
  Status prune(const Json& profile, const Pool& pool, const std::vector<PoolNode>& nodes);
  [[nodiscard]] std::string key_of(const std::string& name) const;

  KubeClient client_;
  const Installation* installation_;
  std::string secrets_path_;
  std::string daemon_sets_path_;
  WatchCache* secrets_;
  WatchCache* daemon_sets_;
  WatchCache* pods_;
  std::map<std::string, std::string> applied_;  ///< By name: the last manifest, and what it made of the DaemonSet.
  std::map<Revision, std::optional<std::vector<Advertisement>>> advertisements_;
};

}  // namespace nodesmith
