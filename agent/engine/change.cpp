#include "agent/engine/change.h"

#include <algorithm>
#include <csignal>
#include <random>
#include <ranges>

#include "agent/engine/apply/guard_setup.h"
#include "agent/engine/apply/prefetch.h"
#include "agent/engine/apply/transaction.h"
#include "agent/engine/boot_trial.h"
#include "agent/engine/node_lock.h"
#include "agent/engine/plan/planning.h"
#include "agent/engine/resources/scripts.h"
#include "agent/engine/state/kept_files.h"
#include "agent/engine/state/retry_limits.h"
#include "base/digest.h"
#include "base/places.h"
#include "hostexec/durable.h"
#include "hostexec/log.h"
#include "hostexec/shared_library.h"

namespace nodesmith {
namespace {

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
    if (result.error().reason != Reason::UndoFailed) return report;
    report.ending = Ending::UndoFailed;
    report.restoration = Restoration::Unfinished;
    return report;
  }
  Report report = *std::move(result);
  Problems all = report.plan.warnings;
  add_problems(all, report.warnings);
  report.warnings = std::move(all);
  return report;
}

/// Under the lock: undoes what was left unfinished, and returns the ledger.
Result<Ledger> settle_node(const Node& node, Report& report) {
  if (node.live() && TRY(node.root.stat(places::undo_log)).exists()) load_libraries();
  if (const auto undone = TRY(recover(undo_context(node))); undone && undone->attempt.fault) {
    const Problem& cause = undone->attempt.fault->problem;
    report.ending = undone->attempt.ending;
    report.restoration = restoration_of(undone->attempt);
    report.left = undone->attempt.left;
    report.warnings = {{cause.reason, cause.place,
                        cat("the change of ", undone->attempt.time, " is now undone: ", cause.message), cause.hint}};
    add_problems(report.warnings, left_by(node.root, *undone));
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
  for (const auto& step : plan.steps()) involved.insert(involved.end(), step.owners.begin(), step.owners.end());
  for (const auto& [name, revision] : plan.owners) {
    if (is_among(name, involved)) attempt.owners[name] = revision;
  }
  return attempt;
}

/// It is read at each check, and must fit in the agent's pod.
Status require_readable(const Ledger& ledger, const Ledger& before) {
  constexpr std::size_t most_bytes = 24U << 20U;
  const std::size_t size = print_ledger(ledger).size();
  if (size <= most_bytes || size < print_ledger(before).size()) return {};
  return fail(Reason::NodeFileInvalid, places::ledger,
              cat("with these revisions, it would be larger than ", size_text(most_bytes)),
              "give large files as artifacts");
}

/// One request, under the node's lock.
class Change {
 public:
  Change(const Node& node, const Request& request, Planning& planning)
      : node_(&node), request_(&request), planning_(&planning), artifacts_(node.root, request.superseded) {}

  Result<Report> make(Lock& lock, const std::function<void(const Plan&)>& on_plan) {
    if (!TRY(take_over())) TRY(make_anew(lock, on_plan));
    if (report_.ending != Ending::Unchanged) {
      std::ignore = artifacts_.prune(report_.ending != Ending::Applied);
      std::ignore = prune_kept_files(node_->root);
    }
    if (!report_.errors.empty() || report_.ending == Ending::Planned) return std::move(report_);
    const Status done = request_->all ? remove_own_files(*node_, report_.plan.ledger.folders) : reboot_if_owed();
    if (!done) report_.errors.push_back({done.error(), request_->all ? "remove nodesmith's files" : "reboot"});
    return std::move(report_);
  }

 private:
  Transaction transaction() {
    const auto replan = [this](const Plan& first) { return planning_->plan_again(ledger_, first); };
    return {*node_, *request_, ledger_, artifacts_, replan, report_};
  }

  /// Whether there was a change for this request whose process has ended during a task.
  Result<bool> take_over() {
    auto log = node_->live() ? TRY(read_undo_log(node_->root, places::undo_log)) : std::nullopt;
    const auto handover = log ? find_handover(node_->root, *log, *request_) : std::nullopt;
    if (!handover) return false;
    ledger_ = TRY(read_ledger(node_->root));
    report_.plan = handover->plan;
    report_.plan.action = log->attempt.action;
    report_.plan.facts = TRY(node_->facts(report_.plan.ledger.stated_distribution(),
                                          log->units.empty() ? std::nullopt : std::optional(log->units.back().name)));
    TRY(node_->add_kubelet_facts(report_.plan.facts));
    set_log_context(fields_of(log->attempt));
    log_step(cat("carry on the change of ", log->attempt.time));
    transaction().resume(*std::move(log), *handover);
    return true;
  }

  Status plan(const Lock& lock) {
    Report recovered{.warnings = std::move(report_.warnings)};
    ledger_ = TRY(settle_node(*node_, recovered));
    for (const auto& folder : lock.parents) add_once(ledger_.folders, folder);
    report_ = report_of(planning_->plan(ledger_));
    report_.warnings = std::move(recovered.warnings);
    return report_.ending == Ending::Planned ? require_readable(report_.plan.ledger, ledger_) : Status();
  }

  /// Into the cache.
  Status download(const std::vector<Artifact>& wanted) {
    Artifacts cache(node_->root, request_->superseded);
    for (const auto& artifact : wanted) TRY(cache.fetch(artifact));
    return {};
  }

  Status make_anew(Lock& lock, const std::function<void(const Plan&)>& on_plan) {
    TRY(plan(lock));
    std::vector<Artifact> wanted = report_.plan.artifacts();
    std::erase_if(wanted, [&](const Artifact& artifact) { return !artifacts_.needs_download(artifact); });
    Status there;
    if (report_.ending != Ending::Refused && !wanted.empty()) {
      // It may take hours, and others may change the node meanwhile.
      lock.folder = Fd();
      there = download(wanted);
      lock.folder = TRY(lock_node(*node_, request_->timing.lock)).folder;
      if (there) TRY(plan(lock));
    }
    if (report_.ending == Ending::Refused) return {};
    if (on_plan) on_plan(report_.plan);
    if (there) there = prefetch(node_->root, report_.plan, artifacts_);
    if (!there) {
      report_.ending = Ending::Refused;
      report_.errors.push_back({there.error(), "get the artifacts"});
      return {};
    }
    const bool waits =
        report_.ending == Ending::Planned && request_->may_proceed && !request_->may_proceed(report_.plan);
    return waits ? Status() : carry_out();
  }

  Status carry_out() {
    const Attempt attempt = attempt_for(*node_, *request_, report_.plan);
    set_log_context(fields_of(attempt));
    for (const auto& [name, revision] : attempt.owners)
      log_step(revision.empty() ? "remove " + name : cat(name_of(attempt.action), ' ', name, ", revision ", revision));
    if (report_.plan.touches_node()) {
      transaction().run(attempt);
      return {};
    }
    Ledger next = report_.plan.ledger;
    if (report_.ending == Ending::Planned) {
      next.remember(attempt);
      report_.ending = Ending::Applied;
    }
    for (const auto& folder : report_.plan.spent_folders) TRY(remove_empty_folder(node_->root, folder));
    TRY(keep_files(node_->root, report_.plan.to_keep));
    return next == ledger_ ? Status() : write_ledger(node_->root, next);
  }

  Status reboot_if_owed() {
    const Problems owed = owed_reboots(report_.plan.ledger, node_->boot_id());
    add_problems(report_.warnings, owed);
    return owed.empty() || !request_->reboot ? Status() : reboot_node(*node_);
  }

  const Node* node_;
  const Request* request_;
  Planning* planning_;
  Artifacts artifacts_;
  Ledger ledger_;  ///< As it was before.
  Report report_;
};

Result<Report> change_node(const Node& node, const Request& request, const std::function<void(const Plan&)>& on_plan) {
  Planning planning(node, request);
  // The lock is the ledger's folder, and a request that comes to nothing must not leave even that.
  if (!TRY(node.root.stat(places::state_folder)).exists()) {
    if (Report first = report_of(planning.plan({})); first.ending != Ending::Planned) return first;
  }
  Lock lock = TRY(lock_node(node, request.timing.lock));
  auto report = Change(node, request, planning).make(lock, on_plan);
  if ((!report || report->ending == Ending::Refused) && TRY(node.root.list(places::state_folder)).empty()) {
    TRY(remove_empty_folder(node.root, places::state_folder));
    for (const auto& folder : std::views::reverse(lock.parents)) TRY(remove_empty_folder(node.root, folder));
  }
  return report;
}

}  // namespace

Report carry_out_request(const Node& node, const Request& request) { return finished(change_node(node, request, {})); }

Report preview(const Node& node, const Request& request) {
  const auto ledger = read_ledger(node.root);
  Report report = ledger ? report_of(Planning(node, request).plan(*ledger)) : Report::refusal(ledger.error());
  if (node.root.exists(places::undo_log)) {
    report.warnings.push_back(
        {Reason::Interrupted, places::undo_log, "a change is unfinished, so the files may be half-way"});
  }
  return finished(std::move(report));
}

Report make_change(const Node& node, const Request& request, const std::function<void(const Plan&)>& on_plan) {
  set_log_context({});
  if (only_plans(request)) {
    Report report = preview(node, request);
    if (on_plan) on_plan(report.plan);
    report.warnings.push_back({Reason::NotRead, "", "a profile has mode: Plan, so nothing is applied"});
    return report;
  }
  const auto fallback = take_back_failed_boot(node, request.timing);
  if (!fallback) return Report::refusal(fallback.error());
  Report report = finished(change_node(node, request, on_plan));
  if (*fallback) report.warnings.push_back((*fallback)->problem);
  // After the change, since a health check may need what a script does at each boot.
  const bool is_locked = !report.errors.empty() && report.errors.front().problem.reason == Reason::NodeLocked;
  const auto judged = is_locked ? false : judge_trial_boot(node, request.timing);
  return judged ? report : Report::refusal(judged.error());
}

Status reboot_node(const Node& node) {
  if (!node.live()) return fail(Reason::NotANode, "", "a folder cannot reboot");
  log_step("reboot the node");
  const Finished asked =
      node.run({{"systemctl", "--no-block", "start", "--job-mode=replace-irreversibly", "reboot.target"}});
  // The shutdown may end systemctl itself, along with all else in our cgroup.
  const bool under_way = asked.succeeded() || asked.status == 128 + SIGTERM;
  return under_way ? Status() : fail(Reason::SystemdError, "reboot.target", "systemctl " + asked.explanation());
}

Report recover_node(const Node& node, Duration lock_timeout) {
  return finished([&]() -> Result<Report> {
    Report report;
    if (!TRY(node.root.stat(places::state_folder)).exists()) return report;
    Lock lock = TRY(lock_node(node, lock_timeout));
    TRY(settle_node(node, report));
    lock.folder = Fd();
    const Timing timing{.lock = lock_timeout};
    if (const auto fault = TRY(take_back_failed_boot(node, timing))) {
      report.ending = Ending::Undone;
      report.restoration = Restoration::Unverified;
      report.warnings.push_back(fault->problem);
    }
    if (TRY(judge_trial_boot(node, timing))) report.ending = Ending::Applied;
    return report;
  }());
}

}  // namespace nodesmith
