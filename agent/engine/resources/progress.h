// What the probes, and the code for one kind of resource, need of the transaction that they work in.
#pragma once

#include <string>

#include "agent/engine/node/node.h"
#include "agent/engine/resources/artifacts.h"
#include "agent/engine/state/ledger.h"
#include "agent/guard/undo_log.h"

namespace nodesmith {

class Progress {
 public:
  virtual ~Progress() = default;

  /// Tells what is done next, and gives it `timeout` before the guard steps in. If it does, its report has the journal
  /// of `unit`.
  virtual Status step_on(const std::string& unit, const std::string& name, Duration timeout) = 0;
  Status step(const std::string& name, Duration timeout) { return step_on("", name, timeout); }
  /// Puts an action in the undo log. It may be begun once this has returned.
  virtual Status intend(UndoAction action) = 0;
};

/// What an operation works with.
struct Applying {
  const Node& node;
  const Facts& facts;
  Ledger& ledger;  ///< As it will be committed. It gets what can only be known now.
  Artifacts& artifacts;
  Progress& progress;
  Problems& warnings;
};

}  // namespace nodesmith
