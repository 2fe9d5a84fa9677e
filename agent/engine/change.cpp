#include "agent/engine/change.h"

#include <algorithm>
#include <random>

#include "agent/engine/guard_setup.h"
#include "agent/engine/planner.h"
#include "agent/engine/preflight.h"
#include "agent/engine/restraint.h"
#include "agent/engine/transaction.h"
#include "agent/guard/places.h"
#include "base/digest.h"
#include "hostexec/durable.h"
#include "hostexec/folder_lock.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

/// Plans one request, as often as the node changes under it.
class Planning {
 public:
  Planning(const Node& node, const Request& request) : node_(&node), request_(&request), expressions_(node, request) {}

  /// With `after_scripts`, for a node on which the first plan's scripts have just run.
  Result<Plan> plan(const Ledger& ledger, bool after_scripts = false) {
    Plan plan = request_->following
                    ? TRY(follow(ledger))
                    : TRY(make_plan(*node_, TRY(intent_of(*request_, ledger)), ledger, request_->action, expressions_));
    if (after_scripts) plan.scripts.clear();
    TRY(preflight(*node_, plan, request_->force));
    return plan;
  }

 private:
  /// Why the agent leaves an owner's files as they are, although they differ from its committed revision.
  [[nodiscard]] Problems why_not_repair(const Owner& owner, const Plan& plan, const Ledger& ledger) const {
    const bool repairs =
        request_->drift.value_or(owner.profile.drift.value_or(DriftPolicy::Report)) == DriftPolicy::Repair;
    Problems reasons;
    for (const auto& change : plan.files) {
      if (is_among(owner.name, plan.changing) || !is_among(owner.name, change.owners)) continue;
      const auto reason =
          repairs ? bar_to_repair(change, ledger)
                  : Problem{Reason::Drift, change.path, cat("it differs from what ", owner.name, " declares"),
                            "drift: Repair, or nodesmith apply, puts it right"};
      if (reason) reasons.push_back(*reason);
    }
    return reasons;
  }

  Result<Plan> follow(const Ledger& ledger) {
    if (auto hold = hold_on(input_digest(request_->owners), ledger, node_->boot_id())) return Failure(*std::move(hold));
    Request rest = *request_;
    Problems notes;
    std::erase_if(rest.owners, [&](const Owner& owner) {
      const auto record = ledger.owners.find(owner.name);
      if (record == ledger.owners.end() || !is_among(owner.revision, record->second.rolled_back_from)) return false;
      notes.push_back({Reason::RevisionHeld, owner.name,
                       cat("revision ", owner.revision, " was rolled back on this node"),
                       "edit the documents, or apply them with nodesmith apply"});
      return true;
    });
    Plan plan = TRY(make_plan(*node_, TRY(intent_of(rest, ledger)), ledger, Action::Apply, expressions_));
    const auto left_alone = std::erase_if(rest.owners, [&](const Owner& owner) {
      const Problems reasons = why_not_repair(owner, plan, ledger);
      add_problems(notes, reasons);
      return !reasons.empty();
    });
    if (left_alone > 0)
      plan = TRY(make_plan(*node_, TRY(intent_of(rest, ledger)), ledger, Action::Apply, expressions_));
    if (plan.changing.empty()) plan.action = Action::Repair;
    add_problems(plan.warnings, notes);
    return plan;
  }

  const Node* node_;
  const Request* request_;
  Expressions expressions_;
};

Report report_of(Result<Plan> plan) {
  if (!plan) return Report::refusal(plan.error());
  Report report{.ending = plan->touches_node() || !plan->changing.empty() ? Ending::Planned : Ending::Unchanged,
                .plan = *std::move(plan)};
  for (const auto& refusal : report.plan.refusals) report.errors.push_back({refusal, "preflight"});
  if (!report.errors.empty()) report.ending = Ending::Refused;
  return report;
}

/// The plan's warnings come before those of carrying it out.
Report finished(Result<Report> result) {
  if (!result) {
    Report report = Report::refusal(result.error());
    if (result.error().reason == Reason::UndoFailed) report.ending = Ending::UndoFailed;
    return report;
  }
  Report report = *std::move(result);
  Problems all = report.plan.warnings;
  add_problems(all, report.warnings);
  report.warnings = std::move(all);
  return report;
}

struct Lock {
  Fd folder;
  Strings parents;  ///< Those that had to be made for the ledger's folder.
};

Result<Lock> lock_node(const Node& node, Duration timeout) {
  Lock lock;
  bool told = false;
  for (const Moment deadline = now() + timeout;; pause_for(100ms)) {
    if (Strings made = TRY(make_folders(node.root, places::state_folder, 0700)); !made.empty())
      lock.parents.assign(made.begin(), made.end() - 1);
    lock.folder = TRY(try_lock_folder(node.root, places::state_folder));
    if (lock.folder) return lock;
    if (now() >= deadline)
      return fail(Reason::NodeLocked, places::state_folder, "another change holds the node's lock");
    if (!std::exchange(told, true)) log_step("wait for another change on this node to end");
  }
}

/// Under the lock: undoes what was left unfinished, and returns the ledger.
Result<Ledger> settle_node(const Node& node, Report& report) {
  if (const auto undone = TRY(recover(undo_context(node))); undone && undone->attempt.fault) {
    const Problem& cause = undone->attempt.fault->problem;
    report.ending = undone->attempt.ending;
    report.warnings = left_by(node.root, *undone);
    report.warnings.push_back({cause.reason, cause.place,
                               cat("the change of ", undone->attempt.time, " is now undone: ", cause.message),
                               cause.hint});
  }
  Ledger ledger = TRY(read_ledger(node.root));
  // On a full disk this fails, and the undone log goes on telling the history.
  if (TRY(node.root.stat(places::undone_log)).exists()) std::ignore = write_ledger(node.root, ledger);
  return ledger;
}

Attempt attempt_for(const Node& node, const Request& request, const Plan& plan) {
  std::random_device random;
  Attempt attempt{sha256(cat(random(), ' ', random())).substr(0, 8), utc_text(wall_now()), node.boot_id(), plan.action,
                  input_digest(request.owners)};
  Strings involved = plan.changing;
  for (const auto& change : plan.files) involved.insert(involved.end(), change.owners.begin(), change.owners.end());
  for (const auto& [name, revision] : plan.owners) {
    if (is_among(name, involved)) attempt.owners[name] = revision;
  }
  return attempt;
}

Status carry_out(const Node& node, const Request& request, Planning& planning, const Ledger& ledger, Report& report) {
  const Attempt attempt = attempt_for(node, request, report.plan);
  set_log_context(fields_of(attempt));
  for (const auto& [name, revision] : attempt.owners)
    log_step(cat(name_of(attempt.action), ' ', name, revision.empty() ? "" : ", revision ", revision));
  if (report.plan.touches_node()) {
    Transaction(node, ledger, attempt, request.timing, report).run([&]() -> Result<Plan> {
      Plan plan = TRY(planning.plan(ledger, true));
      if (!plan.refusals.empty()) return Failure(plan.refusals.front());
      plan.scripts = report.plan.scripts;
      return plan;
    });
    return {};
  }
  Ledger next = report.plan.ledger;
  if (report.ending == Ending::Planned) {
    next.remember(attempt);
    report.ending = Ending::Applied;
  }
  for (const auto& folder : report.plan.spent_folders) TRY(remove_empty_folder(node.root, folder));
  return next == ledger ? Status() : write_ledger(node.root, next);
}

Status leave_node(const Node& node, const Strings& parents) {
  // If the commit could not tidy up, its log is all that tells where its spare files are.
  TRY(recover(undo_context(node)));
  return remove_own_files(node.root, parents);
}

Result<Report> change_node(const Node& node, const Request& request, const std::function<void(const Plan&)>& on_plan) {
  Planning planning(node, request);
  // The lock is the ledger's folder, and a request that comes to nothing must not leave even that.
  if (!TRY(node.root.stat(places::state_folder)).exists()) {
    if (Report first = report_of(planning.plan({})); first.ending != Ending::Planned) return first;
  }
  const Lock lock = TRY(lock_node(node, request.timing.lock));
  Report recovered;
  Ledger ledger = TRY(settle_node(node, recovered));
  for (const auto& folder : lock.parents) add_once(ledger.folders, folder);

  Report report = report_of(planning.plan(ledger));
  report.warnings = std::move(recovered.warnings);
  if (report.ending == Ending::Refused) return report;
  if (on_plan) on_plan(report.plan);
  TRY(carry_out(node, request, planning, ledger, report));
  if (request.all && report.errors.empty()) {
    const Status gone = leave_node(node, report.plan.ledger.folders);
    if (!gone) report.errors.push_back({gone.error(), "remove nodesmith's files"});
  }
  return report;
}

}  // namespace

Report preview(const Node& node, const Request& request) {
  const auto ledger = read_ledger(node.root);
  Report report = ledger ? report_of(Planning(node, request).plan(*ledger)) : Report::refusal(ledger.error());
  if (node.root.stat(places::undo_log).value_or(FileState()).exists()) {
    report.warnings.push_back(
        {Reason::Interrupted, places::undo_log, "a change is unfinished, so the files may be half-way"});
  }
  return finished(std::move(report));
}

Report make_change(const Node& node, const Request& request, const std::function<void(const Plan&)>& on_plan) {
  set_log_context({});
  return finished(change_node(node, request, on_plan));
}

Report recover_node(const Node& node, Duration lock_timeout) {
  return finished([&]() -> Result<Report> {
    Report report;
    if (!TRY(node.root.stat(places::state_folder)).exists()) return report;
    const Lock lock = TRY(lock_node(node, lock_timeout));
    TRY(settle_node(node, report));
    return report;
  }());
}

}  // namespace nodesmith
