// The steps of a transaction that put new files and folders beside the old ones, and switch them.
#include "agent/engine/deliveries.h"
#include "agent/engine/transaction.h"
#include "agent/guard/places.h"
#include "hostexec/durable.h"
#include "hostexec/log.h"
#include "hostexec/trees.h"

namespace nodesmith {
namespace {

/// An attempt lists files and restarts only once it has got as far as them.
Attempt with_extent(Attempt attempt, const Plan& plan) {
  constexpr std::size_t most_files = 20;
  for (const auto& change : plan.files) attempt.files.push_back(change.path);
  for (const auto& change : plan.deliveries) attempt.files.push_back(change.place);
  attempt.files.resize(std::min(attempt.files.size(), most_files));
  for (const auto& change : plan.settings) attempt.others.push_back(change.place);
  for (const auto& change : plan.images) attempt.others.push_back(change.place);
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
    log_.files.push_back({change.path, change.before.exists(), fingerprint_of(change.after), change.aside});
  log_.files.push_back({places::ledger, TRY(root.stat(places::ledger)).exists()});
  for (const auto& change : plan.deliveries) log_.swaps.push_back(swap_for(change, log_));
  log_.new_folders = plan.new_folders;
  log_.spent_folders = plan.spent_folders;
  log_.reload = plan.effects.reload;
  TRY(record());

  for (const auto& folder : plan.new_folders) TRY(make_folders(root, folder));
  for (std::size_t index = 0; index < plan.deliveries.size(); ++index) {
    const DeliveryChange& change = plan.deliveries[index];
    if (!change.wanted) continue;
    TRY(step(change.action, long_work));
    plan.ledger.deliveries.at(change.place).stamp =
        TRY(stage_delivery(root, *change.wanted, log_.swaps[index].incoming, *artifacts_));
  }
  const FileState ledger = ledger_file(plan.ledger, with_extent(log_.attempt, plan));
  log_.files.back().fingerprint = fingerprint_of(ledger);
  Spares spares(root);
  for (std::size_t index = 0; index < log_.files.size(); ++index) {
    const auto& [path, existed, fingerprint, aside] = log_.files[index];
    const FileState& after = index < plan.files.size() ? plan.files[index].after : ledger;
    if (existed) TRY(keep_as_spare(root, path, log_.old_name(index)));
    if (after.exists()) TRY(spares.add(path, log_.new_name(index), after));
  }
  TRY(spares.flush());
  return sync_folders(root, log_);
}

Status Transaction::put_files(bool late) {
  const auto& changes = report_->plan.files;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const FileChange& change = changes[index];
    // An undo takes a file with no successor for one that has been reached.
    if ((change.late && change.after.exists()) != late) continue;
    log_step(cat(change.verb(), ' ', change.path), {{"PATH", change.path}});
    TRY(change.after.exists() ? rename_file(node_->root, log_.new_name(index), change.path)
                              : remove_file(node_->root, change.path));
    if (late) TRY(sync_folder(node_->root, folder_of(change.path)));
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
  TRY(put_files(/*late=*/false));
  for (std::size_t index = 0; index < log_.swaps.size(); ++index) {
    const DeliveryChange& change = report_->plan.deliveries[index];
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
