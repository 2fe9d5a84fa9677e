// Writes the controller's decisions to Nodes, and drains those whose turn needs it.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "agent/kube/watch_cache.h"
#include "agent/pool/node_condition.h"

namespace nodesmith {

using StatusesByNode = std::map<std::string, PoolStatuses>;

class NodeWriter {
 public:
  NodeWriter(KubeClient client, WatchCaches& caches, std::string own_namespace);

  [[nodiscard]] const WatchCache& nodes() const { return *nodes_; }

  /// Finds out what became of a write that got no answer. Nothing may be decided before: it may have granted a turn.
  Status settle_doubt();
  /// Moves on the turns that wait for a drain. It writes no Node.
  void drain(Fleet& fleet, WallTime time);
  // Each writes only so many Nodes at a time, and says whether all are written.
  /// `nodes` are by name. `leads` is asked before each write.
  Result<bool> write(const std::vector<PoolNode>& nodes, const std::function<bool()>& leads);
  Result<bool> write_conditions(const StatusesByNode& statuses, WallTime time);

 private:
  /// False if the Node has changed since it was seen.
  Result<bool> send(const PoolNode& wanted, const Json& patch);
  void tell_of_advertisements(const PoolNode& before, const PoolNode& after, const std::string& uid);
  void tell(const PoolNode& before, const PoolNode& after, const std::string& uid);

  KubeClient client_;
  WatchCache* nodes_;
  std::string own_namespace_;
  std::optional<std::pair<std::string, Json>> doubt_;  ///< A path, and the patch that was sent to it.
  std::string next_node_;                              ///< The first that the last pass had no room for.
  Moment began_ = now();
  Moment next_drain_round_;
};

/// How often a drain goes on.
constexpr Duration drain_interval = 2s;

}  // namespace nodesmith
