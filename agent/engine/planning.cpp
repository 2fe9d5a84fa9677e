#include "agent/engine/planning.h"

#include <algorithm>

#include "agent/engine/planner.h"
#include "agent/engine/preflight.h"
#include "agent/engine/restraint.h"

namespace nodesmith {
namespace {

/// An owner whose drift is left alone still gets its EveryBoot scripts.
void keep_boot_scripts(const Plan& whole, Plan& plan) {
  for (const auto& task : whole.tasks) {
    const std::string& owner = task.owners.front();
    if (!task.for_boot || plan.owners.contains(owner)) continue;
    plan.tasks.push_back(task);
    const auto& fresh = whole.ledger.owners.at(owner).scripts;
    for (auto& record : plan.ledger.owners.at(owner).scripts) {
      if (record.name == task.job.name) record = *std::ranges::find(fresh, record.name, &ScriptRecord::name);
    }
  }
}

}  // namespace

Result<Plan> Planning::plan(const Ledger& ledger) {
  Plan plan = request_->following
                  ? TRY(follow(ledger))
                  : TRY(make_plan(*node_, TRY(intent_of(*request_, ledger)), ledger, request_->action, expressions_));
  TRY(preflight(*node_, plan, request_->force));
  return plan;
}

Result<Plan> Planning::plan_again(const Ledger& ledger, const Plan& first) {
  Request same = *request_;
  std::erase_if(same.owners, [&](const Owner& owner) { return !first.owners.contains(owner.name); });
  Plan plan = TRY(make_plan(*node_, TRY(intent_of(same, ledger)), ledger, request_->action, expressions_, &first));
  plan.action = first.action;
  TRY(preflight(*node_, plan, request_->force));
  if (!plan.refusals.empty()) return Failure(plan.refusals.front());
  return plan;
}

/// Why the agent leaves what an owner has as it is, although it differs from its committed revision.
Problems Planning::why_not_repair(const Owner& owner, const Plan& plan, const Ledger& ledger) const {
  const bool repairs =
      request_->drift.value_or(owner.profile.drift.value_or(DriftPolicy::Report)) == DriftPolicy::Repair;
  Problems reasons;
  const auto add = [&](const std::optional<Problem>& bar, const std::string& place, const std::string& finding) {
    if (!repairs)
      reasons.push_back({Reason::Drift, place, finding, "drift: Repair, or nodesmith apply, puts it right"});
    if (repairs && bar) reasons.push_back(*bar);
  };
  if (is_among(owner.name, plan.changing)) return reasons;
  for (const auto& change : plan.files) {
    if (is_among(owner.name, change.owners))
      add(bar_to_repair(change, ledger), change.path, cat("it differs from what ", owner.name, " declares"));
  }
  for (const auto& step : plan.steps()) {
    const auto task = std::ranges::find(plan.tasks, step.place, &Task::place);
    if (task != plan.tasks.end() && task->for_boot) continue;
    if (is_among(owner.name, step.owners)) add(end_of_repairs(step.place, ledger), step.place, step.finding);
  }
  return reasons;
}

Result<Plan> Planning::follow(const Ledger& ledger) {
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
  if (left_alone > 0) {
    const Plan whole =
        std::exchange(plan, TRY(make_plan(*node_, TRY(intent_of(rest, ledger)), ledger, Action::Apply, expressions_)));
    keep_boot_scripts(whole, plan);
  }
  if (plan.changing.empty()) plan.action = Action::Repair;
  add_problems(plan.warnings, notes);
  return plan;
}

}  // namespace nodesmith
