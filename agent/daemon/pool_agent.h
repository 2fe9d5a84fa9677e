// An agent's part in a pool: it asks for a turn, changes the node only in that, and reports what came of it.
#pragma once

#include <optional>

#include "agent/daemon/agent_pass.h"
#include "agent/daemon/node_link.h"
#include "agent/daemon/readiness.h"
#include "agent/engine/change.h"

namespace nodesmith {

class PoolAgent {
 public:
  PoolAgent(const Node& node, KubeClient client, const Membership& membership);

  /// In place of `make_change`. It ends as Planned while the node waits for a turn.
  Report change(Request request);
  [[nodiscard]] bool is_rebooting() const;
  /// Whether it holds its turn until a runtime is out of use. Nothing wakes the agent when it is.
  [[nodiscard]] bool is_lingering() const { return pass_.lingers.has_value(); }
  [[nodiscard]] bool has_runtimes() const { return !readiness_.runtimes().empty(); }
  /// Between passes.
  void check_runtimes();
  [[nodiscard]] NodeLink& link() { return link_; }

 private:
  [[nodiscard]] std::string applied_in(const Ledger& ledger) const;
  void begin_pass(const std::string& revision);
  std::optional<Report> keep_waiting(const Request& request);
  Report work(Request& request);
  void post_events(const Report& report);
  bool may_proceed(const Plan& plan, const Request& request);
  [[nodiscard]] std::optional<Turn> granted_turn() const;
  bool take_turn(const Ledger& ledger);
  [[nodiscard]] std::optional<Problem> reason_to_linger(const Plan& plan, const Request& request) const;
  void note_needs(const Plan& plan);
  [[nodiscard]] bool is_broken(const Report& report, const Ledger& ledger) const;
  Status reboot_if_due(const Ledger& ledger);

  const Node* node_;
  Membership membership_;
  std::string owner_;
  NodeLink link_;
  Readiness readiness_;
  Moment going_down_until_;
  std::string supplied_;  ///< The revision whose artifacts this process has seen to be there.
  AgentPass pass_;        ///< The one that is running, or else the last.
  Strings leaving_;       ///< The runtimes that its turn is to remove.
};

}  // namespace nodesmith
