#include "agent/daemon/agent_pass.h"

#include <algorithm>

#include "agent/daemon/outline.h"
#include "agent/engine/apply/probes.h"
#include "agent/engine/plan/requirements.h"

namespace nodesmith {
namespace {

using Said = NodeReport::State;

const Attempt* last_failure(const Ledger& ledger) {
  return ledger.history.empty() || !ledger.history.back().fault ? nullptr : &ledger.history.back();
}

}  // namespace

void AgentPass::note(Said state, const Fault* fault) {
  next.state = state;
  next.reason = fault == nullptr ? "" : about(fault->problem.reason).name;
  next.message = fault == nullptr ? "" : outline_of(*fault);
}

/// The guard, or an earlier pod, may have undone the change. The report then has no error, or only a later refusal.
void AgentPass::note_failure(Said state, const Report& report, const Ledger& ledger) {
  const Attempt* failed = last_failure(ledger);
  const bool has_undone = report.restoration != Restoration::NotNeeded && !report.errors.empty();
  if (!has_undone && failed != nullptr && (report.errors.empty() || (in_turn && failed->id != next.after))) {
    note(state, failed->fault ? &*failed->fault : nullptr);
    next.message = outline_of_failure(*failed);
    return;
  }
  note(state, report.errors.empty() ? nullptr : &report.errors.front());
  if (has_undone || (state == Said::Failed && !report.errors.empty())) next.message = outline_of_failure(report);
}

/// For a failure in a turn that it has been granted and has not taken.
void AgentPass::use_up_turn() {
  if (turn) next.turn = turn->id;
}

/// A reboot is part of its turn, which has failed if the node's checks do not pass afterwards.
void AgentPass::note_applied(const Node& node, const Report& report, const Ledger& ledger) {
  next.needs_drain = false;
  const bool unproven =
      last.state == Said::Rebooting || (last.state == Said::Failed && last.applied == last.revision && !in_turn);
  // Someone else may have given the node the reboot that it owed, which is when a new driver loads.
  if ((unproven || last.needs_reboot) && !next.needs_reboot && node.live()) {
    auto fault = unproven ? failing_health_check(node, ledger) : std::nullopt;
    if (const Status loaded = verify_drivers(node, ledger); !loaded) fault = Fault{loaded.error()};
    next.broken = next.broken || fault;
    if (fault) {
      use_up_turn();
      note(Said::Failed, &*fault);
      next.message = outline_of_failure_after_reboot(*fault);
      return;
    }
  }
  const auto notable = std::ranges::find_if(report.warnings, [](const Problem& warning) {
    return warning.reason == Reason::Drift || warning.reason == Reason::DriftConflict ||
           warning.reason == Reason::RebootRequired || warning.reason == Reason::SettingOverridden;
  });
  const bool shown = notable != report.warnings.end() &&
                     (report.ending != Ending::Applied || notable->reason == Reason::RebootRequired);
  const Fault remark = shown ? Fault{*notable} : Fault();
  note(Said::Applied, shown ? &remark : nullptr);
}

void AgentPass::note_outcome(const Node& node, const Report& report, const Ledger& ledger) {
  // A failure stands until the controller has seen it.
  if (last.state == Said::Failed && turn && turn->id == last.turn) {
    next = last;
    return;
  }
  if (lingers) {
    const Fault remark{*lingers};
    return note(Said::Changing, &remark);
  }
  const bool has_it = next.has() == next.revision;
  if (report.ending == Ending::Applied || report.ending == Ending::Unchanged) {
    if (has_it) return note_applied(node, report, ledger);
    const Fault held{{Reason::RevisionHeld, "", "this revision was rolled back on the node", "apply it again"}};
    return note(Said::Refused, &held);
  }
  // Even a refusal, which would otherwise get turn after turn, each with its drain.
  if (in_turn) return note_failure(Said::Failed, report, ledger);
  // Someone has rebooted the node outside a turn. Another turn would only set the same trial up again.
  const Attempt* failed = last_failure(ledger);
  const bool had_it = last.applied == last.revision || last.state == Said::Refused;
  if (!has_it && had_it && failed != nullptr && failed->fault && failed->fault->problem.reason == Reason::BootFailed)
    return note_failure(Said::Refused, report, ledger);
  // An earlier change cannot be undone, so no turn would get further.
  if (report.ending == Ending::UndoFailed && !has_it) {
    use_up_turn();
    return note_failure(Said::Failed, report, ledger);
  }
  if (report.ending == Ending::Refused || !needs_turn)
    return note_failure(has_it ? Said::Applied : Said::Refused, report, ledger);
  if (last.state == Said::Failed) return;
  note(Said::Waiting);
  if (has_it) next.reason = about(Reason::Drift).name;
  next.message = outline_of(report.plan);
}

}  // namespace nodesmith
