#include "agent/engine/boot_trial.h"

#include <algorithm>

#include "agent/engine/apply/probes.h"
#include "agent/engine/change.h"
#include "agent/engine/node_lock.h"
#include "agent/engine/plan/intent.h"
#include "agent/engine/resources/boot.h"
#include "hostexec/log.h"
#include "hostexec/shared_library.h"
#include "render/features/boot_files.h"
#include "render/node/boot_loader.h"
#include "render/node/unit.h"

namespace nodesmith {
namespace {

/// No guard watches: the trial has a deadline of its own.
class Unguarded final : public Progress {
 public:
  Status step_on(const std::string& /*unit*/, const std::string& name, Duration /*timeout*/) override {
    log_step(name);
    return {};
  }
  Status intend(UndoAction /*action*/) override { return {}; }
};

Status probe_trial_boot(const Node& node, const Ledger& ledger, const BootTrial& trial, Timing timing) {
  if (!trial.wanted.is_met_by(running_arguments(node.root)))
    return fail(Reason::BootFailed, "/proc/cmdline", "it does not have the arguments that were asked for");
  load_libraries();
  Plan plan{.facts = TRY(node.facts(ledger.stated_distribution()))};
  TRY(node.add_kubelet_facts(plan.facts));
  Problems warnings;
  Probes probes(node, plan, timing, warnings);
  Health health = trial.health.value_or(Health());
  health.containerd_started = health.kubelet.started = {};
  probes.adopt(health);
  Unguarded progress;
  TRY(probes.containerd(progress));
  TRY(probes.kubelet(progress, /*wary=*/true));
  // An argument may have taken the network away.
  const auto unreachable = std::ranges::find(warnings, Reason::ApiServerUnreachable, &Problem::reason);
  if (unreachable != warnings.end()) return fail(unreachable->reason, unreachable->place, unreachable->message);
  TRY(probes.sandbox(progress));
  Strings output;
  return probes.health_checks(progress, ledger, output);
}

/// Under the lock. Does nothing if the trial has gone meanwhile.
Status update_trial(const Node& node, Duration patience, const std::function<void(Ledger&, BootTrial&)>& update) {
  const Lock lock = TRY(lock_node(node, patience));
  const Ledger before = TRY(read_ledger(node.root));
  Ledger ledger = before;
  if (BootTrial* trial = ledger.trial()) update(ledger, *trial);
  return ledger == before ? Status() : write_ledger(node.root, ledger);
}

/// Another process may be doing the same.
std::function<bool(const Plan&)> while_unchanged(const Node& node, const Ledger& ledger) {
  return [&](const Plan& /*plan*/) { return read_ledger(node.root).value_or(Ledger()).owners == ledger.owners; };
}

/// A plan for any owner of the arguments makes them the default, now that they have passed.
Status promote(const Node& node, const Ledger& ledger, Timing timing) {
  const auto holder = std::ranges::find_if(
      ledger.owners, [](const auto& one) { return one.second.kernel_args && !one.second.is_partial(); });
  if (holder == ledger.owners.end())
    return fail(Reason::BootFailed, kernel_args_place, "no owner wants them any longer");
  const Report report = carry_out_request(node, {.owners = {TRY(stored_owner(holder->first, holder->second))},
                                                 .following = true,
                                                 .timing = timing,
                                                 .may_proceed = while_unchanged(node, ledger)});
  if (!report.errors.empty()) return Failure(report.errors.front().problem);
  return TRY(read_ledger(node.root)) != ledger
             ? Status()
             : fail(Reason::BootFailed, kernel_args_place, "they could not be made the default");
}

/// One revision at a time. It stops at one that the ledger no longer has.
Status go_back_to(const Node& node, const std::string& owner, const std::string& revision, Timing timing) {
  while (true) {
    const Ledger ledger = TRY(read_ledger(node.root));
    if (!ledger.owners.contains(owner) || ledger.owners.at(owner).revision == revision) return {};
    const auto is_it = [&](const RevisionRecord& one) {
      return stored_owner(owner, one).value_or(Owner()).revision == revision;
    };
    if (!revision.empty() && std::ranges::none_of(ledger.owners.at(owner).earlier, is_it)) return {};
    const Report report = carry_out_request(node, {.action = revision.empty() ? Action::Remove : Action::Rollback,
                                                   .names = {owner},
                                                   .force = true,
                                                   .timing = timing,
                                                   .may_proceed = while_unchanged(node, ledger)});
    if (!report.errors.empty() && read_ledger(node.root).value_or(Ledger()).owners == ledger.owners)
      return Failure(report.errors.front().problem);
  }
}

/// A trial's unit comes and goes with its record. To look for that spares each check of a node one parse of the ledger.
bool may_have_trial(const Node& node) {
  const auto unit = node.root.stat(path_under(unit_folder, boot_deadline_unit));
  return !unit || unit->exists();
}

/// The change that has brought the arguments, as having failed.
Attempt failed_attempt(const Node& node, const Ledger& ledger, const BootTrial& trial) {
  Attempt attempt{.id = trial.id,
                  .time = utc_text(wall_now()),
                  .boot_id = node.boot_id(),
                  .others = {kernel_args_place},
                  .ending = Ending::Undone};
  for (const auto& past : ledger.history) {
    const auto is_of_trial = [&](const auto& owner) { return trial.before.contains(owner.first); };
    if (past.ending != Ending::Applied || past.action != Action::Apply ||
        std::ranges::none_of(past.owners, is_of_trial))
      continue;
    attempt.input = past.input;
    attempt.owners = past.owners;
  }
  const std::string why = trial.trouble.empty()
                              ? "it ended before it could be checked, as after a panic, a stall or a dead kubelet"
                              : trial.trouble;
  attempt.fault =
      Fault{{Reason::BootFailed, kernel_args_place,
             cat("the node has gone back to its old boot entry, since the boot with ",
                 trial.wanted.add.empty() ? "fewer arguments" : join(trial.wanted.add, " "), " failed: ", why),
             "see journalctl --boot=-1, and the console"},
            "trial boot"};
  return attempt;
}

}  // namespace

Result<bool> judge_trial_boot(const Node& node, Timing timing) {
  const std::string id = node.live() ? running_trial(node.root) : "";
  timing.lock = Timing().lock;
  for (bool has_tried = false; !id.empty(); has_tried = true) {
    const Ledger ledger = TRY(read_ledger(node.root));
    const BootTrial* trial = ledger.trial();
    if (trial == nullptr || trial->id != id) return has_tried;
    Status good;
    if (trial->passed) {
      good = promote(node, ledger, timing);
    } else {
      TRY(update_trial(node, timing.lock, [&](const Ledger& present, BootTrial& same) {
        if (same.id != id || same.passed) return;
        good = probe_trial_boot(node, present, same, timing);
        same.passed = good.has_value();
      }));
    }
    if (good) continue;
    log_step("the trial boot is not good yet: " + good.error().text());
    TRY(update_trial(node, timing.lock, [&](const Ledger& /*present*/, BootTrial& same) {
      same.passed = false;
      same.trouble = good.error().text();
    }));
    // The clock starts at the boot. The undo of a promotion that has failed gives the deadline's unit a new start.
    if (now() > Moment(trial->wanted.timeout + 2min)) {
      TRY(reboot_node(node));
      return fail(Reason::BootFailed, kernel_args_place, good.error().text());
    }
    pause_for(10s);
  }
  return false;
}

Result<std::optional<Fault>> take_back_failed_boot(const Node& node, Timing timing) {
  if (!node.live() || !may_have_trial(node)) return std::nullopt;
  const Ledger ledger = TRY(read_ledger(node.root));
  const BootTrial* trial = ledger.trial();
  if (trial == nullptr || trial->passed || trial->failed || trial->boot_id == node.boot_id() ||
      running_trial(node.root) == trial->id)
    return std::nullopt;
  Attempt attempt = failed_attempt(node, ledger, *trial);
  timing.lock = Timing().lock;
  for (const auto& [owner, revision] : trial->before) {
    if (const Status back = go_back_to(node, owner, revision, timing); !back)
      attempt.left.push_back(cat(owner, ": ", back.error().text()));
  }
  const Lock lock = TRY(lock_node(node, timing.lock));
  Ledger after = TRY(read_ledger(node.root));
  if (BootTrial* still = after.trial(); still != nullptr && still->id == trial->id) still->failed = true;
  // The history holds the revision back, and lets a pool's retry through.
  for (auto& [name, record] : after.owners) {
    if (trial->before.contains(name)) record.rolled_back_from.clear();
  }
  after.remember(attempt);
  TRY(write_ledger(node.root, after));
  return attempt.fault;
}

}  // namespace nodesmith
