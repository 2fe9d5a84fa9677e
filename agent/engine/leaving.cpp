#include "agent/engine/leaving.h"

#include "agent/engine/apply/guard_setup.h"
#include "agent/engine/node_lock.h"
#include "agent/engine/resources/artifacts.h"
#include "agent/engine/resources/scripts.h"
#include "base/places.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

/// Empty if there is none.
std::string reason_to_stay(const Node& node, const Ledger& ledger) {
  if (!owed_reboots(ledger, node.boot_id()).empty()) return "the node still needs a reboot";
  if (ledger.history.empty()) return "";
  const Attempt& last = ledger.history.back();
  if (last.ending == Ending::UndoFailed) return "the last change could not be undone";
  return last.copies.empty() ? "" : "it has the only copy of someone's edit: " + some_of(last.copies);
}

Status leave_under_lock(const Node& node, Duration lock_timeout, Problems& warnings) {
  if (!TRY(node.root.stat(places::state_folder)).exists() || !TRY(read_ledger(node.root)).owners.empty()) return {};
  const Lock lock = TRY(lock_node(node, lock_timeout));
  const Ledger ledger = TRY(read_ledger(node.root));
  // A first change is not in the ledger before its commit, and holds no lock while it downloads.
  if (!ledger.owners.empty() || TRY(node.root.stat(places::undo_log)).exists() || TRY(is_downloading(node.root)))
    return {};
  if (const std::string reason = reason_to_stay(node, ledger); !reason.empty()) {
    warnings.push_back({Reason::LeftInPlace, places::state_folder, "it stays, since " + reason,
                        "nodesmith remove --all removes it and the guard"});
    return {};
  }
  log_step("remove nodesmith's own files, since no owner is left");
  return remove_own_files(node, ledger.folders);
}

}  // namespace

void leave_if_unused(const Node& node, Duration lock_timeout, Report& report) {
  if (!report.errors.empty() || report.ending == Ending::Planned) return;
  if (const Status left = leave_under_lock(node, lock_timeout, report.warnings); !left)
    report.errors.push_back({left.error(), "remove nodesmith's files"});
}

}  // namespace nodesmith
