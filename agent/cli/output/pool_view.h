// A pool as `nodesmith pool` shows it: its NodeProfile's status, with the nodes judged afresh.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/kube/json.h"
#include "agent/pool/summary.h"

namespace nodesmith {

struct PoolView {
  std::string name;
  std::string revision;
  std::string latest_revision;
  std::string pin;
  bool deleted = false;
  bool behind = false;             ///< The controller has not seen the latest spec, or the latest retry.
  bool halted = false;             ///< The controller says so too.
  std::optional<Problem> invalid;  ///< Then it gives the summary's phase and detail.
  PoolSummary summary;

  [[nodiscard]] bool has_finished() const;
  /// Why it will not finish unless someone acts.
  [[nodiscard]] std::optional<Problem> dead_end() const;
};

PoolView view_of(const Json& profile, const std::vector<PoolNode>& nodes, WallTime time);

}  // namespace nodesmith
