// A running node's health before a change, and whether it is as good afterwards.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/engine/cri.h"
#include "agent/engine/kubelet_probe.h"
#include "agent/engine/node.h"
#include "agent/engine/request.h"

namespace nodesmith {

class Probes {
 public:
  /// Called before each probe with its name and the longest that it may take.
  using Announce = std::function<Status(const std::string&, Duration)>;

  /// Notes the node's health. What is unhealthy goes into `warnings`, which must outlive this, and does not decide
  /// the outcome later.
  Probes(const Node& node, const Plan& plan, const Ledger& before, Timing timing, Problems& warnings);

  /// CRI is up; if containerd has been restarted, with the handlers that its config now has.
  Status containerd(const Announce& announce) const;
  Status kubelet(const Announce& announce, bool wary) const;
  /// Those of every owner in `ledger`. `output` gets the last lines of one that fails.
  Status health_checks(const Announce& announce, const Ledger& ledger, Strings& output) const;

 private:
  Result<CriStatus> wait_for_cri(Duration patience, bool with_handlers) const;
  /// Whether the change takes the unit's file away, so that there is nothing left to probe.
  Result<bool> is_retired(const std::string& unit) const;

  const Node* node_;
  Facts facts_;
  Timing timing_;
  Problems* warnings_;
  Moment containerd_started_;
  bool cri_was_up_ = false;
  bool network_was_ready_ = false;
  Strings deleted_names_;
  KubeletProbe kubelet_;
  std::vector<HealthCheck> failing_before_;
};

}  // namespace nodesmith
