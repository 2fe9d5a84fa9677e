// The steps of a transaction that put new files and folders beside the old ones, and switch them.
#include "agent/engine/apply/transaction.h"
#include "agent/engine/resources/install_staging.h"
#include "base/places.h"
#include "hostexec/durable.h"
#include "hostexec/log.h"
#include "hostexec/trees.h"

namespace nodesmith {
namespace {

/// An attempt lists files and restarts only once it has got as far as them.
Attempt with_extent(Attempt attempt, const Plan& plan) {
  constexpr std::size_t most_files = 20;
  for (const auto& change : plan.files) attempt.files.push_back(change.path);
  for (const auto& change : plan.installs) attempt.files.push_back(change.place);
  attempt.files.resize(std::min(attempt.files.size(), most_files));
  for (const auto& operation : plan.operations) attempt.others.push_back(operation.place);
  if (plan.facts.live) attempt.restarts = plan.effects.restart;
  return attempt;
}

FileState ledger_file(Ledger ledger, const Attempt& attempt) {
  ledger.remember(attempt);
  return FileState::file(print_ledger(ledger), 0600);
}

Status require_unchanged(const NodeRoot& root, const FileChange& change) {
  if (TRY(root.entry(change.path, NodeFiles::Bytes::Read)) == change.before) return {};
  return fail(Reason::ChangedMeanwhile, change.path, "someone else has changed it since the plan was made",
              "try again");
}

}  // namespace

/// Does all that needs much space, and replaces nothing.
Status Transaction::stage_files() {
  Plan& plan = report_->plan;
  const NodeRoot& root = node_->root;
  TRY(step("prepare the files", request_->timing.step));
  for (const auto& change : plan.files)
    log_.files.push_back({change.path, change.before.exists(), fingerprint_of(change.after), change.stage_in_parent});
  log_.files.push_back({places::ledger, TRY(root.stat(places::ledger)).exists()});
  for (const auto& change : plan.installs) log_.swaps.push_back(swap_for(change, log_));
  log_.new_folders = plan.new_folders;
  log_.spent_folders = plan.spent_folders;
  log_.reload = plan.effects.reload;
  TRY(record());

  for (const auto& folder : plan.new_folders) TRY(make_folders(root, folder));
  for (std::size_t index = 0; index < plan.installs.size(); ++index) {
    const InstallChange& change = plan.installs[index];
    if (!change.wanted) continue;
    TRY(step(change.action, long_work));
    plan.ledger.installs.at(change.place).fingerprint =
        TRY(stage_install(root, *change.wanted, log_.swaps[index].incoming, *artifacts_));
  }
  const FileState ledger = ledger_file(plan.ledger, with_extent(log_.attempt, plan));
  log_.files.back().fingerprint = fingerprint_of(ledger);
  StagedFiles staged(root);
  for (std::size_t index = 0; index < log_.files.size(); ++index) {
    const auto& [path, existed, fingerprint, stage_in_parent] = log_.files[index];
    const FileState& after = index < plan.files.size() ? plan.files[index].after : ledger;
    if (existed) TRY(keep_backup(root, path, log_.old_name(index)));
    if (after.exists()) TRY(staged.add(path, log_.new_name(index), after));
  }
  TRY(staged.flush());
  return sync_folders(root, log_);
}

Status Transaction::put_files(bool write_after_probes) {
  const auto& changes = report_->plan.files;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const FileChange& change = changes[index];
    // An undo takes a file with no successor for one that has been reached.
    if ((change.write_after_probes && change.after.exists()) != write_after_probes) continue;
    log_step(cat(change.verb(), ' ', change.path), {{"PATH", change.path}});
    TRY(change.after.exists() ? rename_file(node_->root, log_.new_name(index), change.path)
                              : remove_file(node_->root, change.path));
    if (write_after_probes) TRY(sync_folder(node_->root, folder_of(change.path)));
  }
  return {};
}

Status Transaction::switch_files() {
  const auto& changes = report_->plan.files;
  step_ = "write the files";
  for (const auto& change : changes) TRY(require_unchanged(node_->root, change));
  for (auto& swap : log_.swaps) {
    if (!swap.incoming.empty() && !swap.outgoing.empty())
      swap.identity = TRY(folder_identity(node_->root, swap.incoming));
  }
  log_.attempt = with_extent(log_.attempt, report_->plan);
  log_.switched = true;
  TRY(record());
  TRY(put_files(/*write_after_probes=*/false));
  for (std::size_t index = 0; index < log_.swaps.size(); ++index) {
    const InstallChange& change = report_->plan.installs[index];
    log_step(change.wanted ? "switch in " + change.place : change.action, {{"PATH", change.place}});
    TRY(switch_swap(node_->root, log_.swaps[index]));
  }
  return sync_folders(node_->root, log_);
}

Status Transaction::restage_ledger() {
  const FileState ledger = ledger_file(report_->plan.ledger, log_.attempt);
  if (std::exchange(log_.files.back().fingerprint, fingerprint_of(ledger)) == fingerprint_of(ledger)) return {};
  TRY(replace_file(node_->root, log_.new_name(log_.files.size() - 1), ledger));
  return record();
}

}  // namespace nodesmith
