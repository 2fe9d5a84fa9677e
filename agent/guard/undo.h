// Ends a change one way or the other. The agent and the guard both run this, under the node's lock. Every function
// may be cut off at any point and run again.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "agent/guard/restore_files.h"
#include "agent/guard/undo_log.h"
#include "hostexec/systemd.h"

namespace nodesmith {

struct UndoContext {
  const NodeRoot* root = nullptr;
  const Systemd* systemd = nullptr;  ///< None for a folder.
  RunCommand run;                    ///< On the node, if it has a `systemd`.
  bool booting = false;              ///< The services wait for us, so none is started.
  std::function<void(const std::string&)> tell;
  Duration settle{};  ///< How long the restarted units must stay up, for a caller that has no probes.
};

/// Tells a step of an undo, which may be about a `unit`, and gives it `timeout`.
void announce(const UndoContext& context, const UndoLog& log, const std::string& step, Duration timeout,
              const std::string& unit = {});

/// Restarts a unit, without its stale state. `epoch` is when the files were switched and systemd had read them: a unit
/// that has started since, along with one that it requires, is not restarted a second time. One that no longer has a
/// unit file is stopped.
Status restart_unit(const NodeRoot& root, const Systemd* systemd, const UndoLog::Unit& unit, Moment epoch,
                    Duration timeout);

/// Waits for a job that is still running, puts the files back, takes the undo actions back, and does the restarts that
/// are owed. `fault` becomes the attempt's, unless it has one. If a unit that was running does not start, the attempt
/// ends as UndoFailed. On an error the log stays, for another try. So it does at boot, if scripts or images are still
/// to be taken back.
Status undo(const UndoContext& context, UndoLog& log, const Fault& fault);

/// Removes what a committed change kept for its undo.
Status tidy_after_commit(const NodeRoot& root, const UndoLog& log);

/// Finishes what a dead process left. Returns the log of the change that it undid, if any.
Result<std::optional<UndoLog>> recover(const UndoContext& context);

}  // namespace nodesmith
