// One leader's work. Each pass reads all from its watch caches, decides, and writes the difference.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>

#include "agent/controller/arrivals.h"
#include "agent/controller/authors.h"
#include "agent/controller/class_writer.h"
#include "agent/controller/controller.h"
#include "agent/controller/drain.h"
#include "agent/controller/gates.h"
#include "agent/controller/inputs.h"
#include "agent/controller/inquiries.h"
#include "agent/controller/metrics.h"
#include "agent/controller/node_writer.h"
#include "agent/controller/revisions.h"
#include "agent/controller/smoke_writer.h"
#include "agent/controller/workloads.h"
#include "agent/pool/profile_status.h"

namespace nodesmith {

class Reconciler {
 public:
  /// `leads` is asked before each write that could grant a turn.
  Reconciler(const KubeClient& client, const ControllerOptions& options, std::function<bool()> leads);

  /// Returns when the next one is due, if nothing changes.
  Result<Moment> pass();
  /// As `WatchCaches::wait`.
  bool wait(Moment until, const std::vector<int>& descriptors) { return caches_.wait(until, descriptors); }
  [[nodiscard]] const std::map<std::string, PoolFigures>& figures() const { return figures_; }
  [[nodiscard]] std::int64_t node_count() const { return std::ssize(nodes_.nodes().objects()); }

 private:
  /// What is decided of runtimes, beside the nodes' labels.
  struct Runtimes {
    std::map<std::string, WantedClass> classes;
    Strings unused_classes;
    std::set<std::string> recorded;  ///< The pools that had a label or a record on a Node when it was seen.
    SmokePlan smoke;
  };

  [[nodiscard]] std::optional<Problem> trouble() const;
  Result<Runtimes> decide_runtimes(Fleet& fleet, WallTime time);
  Result<Validity> choose_revision(const Json& profile, Pool& pool);
  void note_authors(Fleet& fleet, const std::map<std::string, Validity>& validities, WallTime time);
  Status write_pool(const Pool& pool, const Validity& validity, PoolFigures figures, WallTime time);
  Status settle_objects(const Pool& pool, const std::vector<PoolNode>& nodes, const Runtimes& runtimes);
  Status settle_all_objects(const Fleet& fleet, const Runtimes& runtimes, WallTime time);
  Status settle_finalizer(const Json& profile, bool needed);
  /// Whether all is written.
  Result<bool> write_nodes(const std::vector<PoolNode>& nodes, WallTime time);
  /// Whether there was nothing to write of smoke pods.
  Result<bool> follow_labels(Runtimes& runtimes, const std::vector<PoolNode>& nodes);

  KubeClient client_;
  std::function<bool()> leads_;
  WatchCaches caches_;
  WatchCache* profiles_;
  Inputs inputs_;
  Revisions revisions_;
  Workloads workloads_;
  NodeWriter nodes_;
  Arrivals arrivals_;
  Gates gates_;
  Drains drains_;
  ClassWriter classes_;
  SmokeWriter smoke_;
  Inquiries inquiries_;
  Authors authors_;
  std::map<std::string, PoolFigures> figures_;
  std::map<std::string, std::optional<Problem>> refusals_;  ///< Of each pool's objects, for its next status.
};

}  // namespace nodesmith
