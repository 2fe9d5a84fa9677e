// One change to a node, from the undo log to the commit or the undo. The caller holds the node's lock.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/engine/node.h"
#include "agent/engine/probes.h"
#include "agent/engine/request.h"
#include "agent/guard/undo.h"

namespace nodesmith {

class Transaction {
 public:
  /// Plans again, for the node as the scripts have left it.
  using Replan = std::function<Result<Plan>()>;

  /// `report` has the plan, and gets the ending, the errors and the warnings.
  Transaction(const Node& node, const Ledger& before, Attempt attempt, Timing timing, Report& report);

  void run(const Replan& replan);

 private:
  Status change(const Replan& replan);
  Status step(const std::string& name, Duration timeout);
  Status note_units();
  Status record();
  Status run_scripts();
  Status stage_files();
  Status switch_files();
  Status restart_units();
  Status probe(const Ledger& ledger);
  Status commit();
  void back_out(const Problem& cause);
  [[nodiscard]] Fault fault_from(const Problem& problem);

  const Node* node_;
  const Ledger* before_;
  Timing timing_;
  Report* report_;
  UndoLog log_;
  bool recorded_ = false;
  std::optional<Probes> probes_;
  Probes::Announce announce_;
  std::string step_;
  Strings output_;  ///< Of the script or the health check that has failed.
};

/// For `undo` and `recover`, telling the log.
UndoContext undo_context(const Node& node);

}  // namespace nodesmith
