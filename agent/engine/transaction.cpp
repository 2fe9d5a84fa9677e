#include "agent/engine/transaction.h"

#include <algorithm>

#include "agent/engine/guard_setup.h"
#include "agent/engine/scripts.h"
#include "agent/guard/deadline.h"
#include "agent/guard/places.h"
#include "hostexec/durable.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

using Was = UndoLog::Unit::Was;

Was was(const UnitState& state) {
  if (state.running()) return Was::Running;
  return state.active == "inactive" ? Was::Stopped : Was::Failing;
}

/// An attempt lists files and restarts only once it has got as far as them.
Attempt with_extent(Attempt attempt, const Plan& plan) {
  constexpr std::size_t most_files = 20;
  for (const auto& change : plan.files) {
    if (attempt.files.size() < most_files) attempt.files.push_back(change.path);
  }
  if (plan.facts.live) attempt.restarts = plan.effects.restart;
  return attempt;
}

/// systemd restarts a kubelet along with the containerd that it requires, maybe before CRI is up, and it then exits.
Result<bool> fell_with_another(const Systemd* systemd, const UndoLog::Unit& unit, Moment epoch) {
  if (systemd == nullptr || unit.was != Was::Running) return false;
  const UnitState state = TRY(systemd->state(unit.name));
  return state.started > epoch && !state.running() && !state.busy;
}

Status require_unchanged(const NodeRoot& root, const FileChange& change) {
  if (TRY(root.entry(change.path, NodeFiles::Bytes::Read)) == change.before) return {};
  return fail(Reason::ChangedMeanwhile, change.path, "someone else has changed it since the plan was made",
              "try again");
}

}  // namespace

UndoContext undo_context(const Node& node) {
  return {.root = &node.root, .systemd = node.systemd(), .tell = [](const std::string& step) { log_step(step); }};
}

Transaction::Transaction(const Node& node, const Ledger& before, Attempt attempt, Timing timing, Report& report)
    : node_(&node),
      before_(&before),
      timing_(timing),
      report_(&report),
      log_{std::move(attempt), timing.step},
      announce_([this](const std::string& name, Duration timeout) { return step(name, timeout); }) {}

void Transaction::run(const Replan& replan) {
  if (const Status done = change(replan); !done) return back_out(done.error());
  report_->ending = Ending::Applied;
  if (const Status tidy = tidy_after_commit(node_->root, log_); !tidy) {
    report_->warnings.push_back(
        {tidy.error().reason, tidy.error().place, tidy.error().message, "the change stands; the next run tidies up"});
  }
}

Status Transaction::change(const Replan& replan) {
  Plan& plan = report_->plan;
  if (node_->live()) {
    TRY(step("note the node's health", {}));
    probes_.emplace(*node_, plan, *before_, timing_, report_->warnings);
    TRY(step("install the guard", {}));
    TRY(install_guard(*node_));
  }
  if (!plan.scripts.empty()) {
    TRY(note_units());
    TRY(record());
    TRY(run_scripts());
    TRY(step("plan again", timing_.step));
    plan = TRY(replan());
  }
  TRY(note_units());
  TRY(stage_files());
  TRY(switch_files());
  TRY(restart_units());
  TRY(probe(plan.ledger));
  return commit();
}

Status Transaction::step(const std::string& name, Duration timeout) {
  step_ = name;
  log_step(name, {{"STEP", name}});
  return recorded_ && node_->live() ? extend_deadline(node_->root, log_.attempt.id, name, timeout) : Status();
}

/// Lists the units in the order of their restarts. How each was is asked once, before anything has touched it.
Status Transaction::note_units() {
  const Plan& plan = report_->plan;
  Strings names = {plan.facts.containerd_unit};
  for (const auto& name : plan.effects.restart) add_once(names, name);
  add_once(names, plan.facts.kubelet_unit);
  const auto known = std::exchange(log_.units, {});
  for (const auto& name : names) {
    UndoLog::Unit unit{.name = name, .restart = is_among(name, plan.effects.restart)};
    if (const auto stale = plan.stale_state.find(name); stale != plan.stale_state.end())
      unit.stale_state = stale->second;
    if (const auto noted = std::ranges::find(known, name, &UndoLog::Unit::name); noted != known.end()) {
      unit.was = noted->was;
    } else if (node_->live()) {
      unit.was = was(TRY(node_->systemd()->state(name)));
    }
    log_.units.push_back(std::move(unit));
  }
  return {};
}

/// Writes the undo log. From the first time on, the guard watches.
Status Transaction::record() {
  const bool first = !std::exchange(recorded_, true);
  if (first && node_->live()) TRY(extend_deadline(node_->root, log_.attempt.id, step_, timing_.step));
  TRY(write_undo_log(node_->root, log_));
  return first ? start_guard(*node_, log_.attempt.id) : Status();
}

Status Transaction::run_scripts() {
  for (const auto& script : report_->plan.scripts) {
    TRY(step("run the script at " + script.place, script_timeout));
    log_.attempt.scripts.push_back(script.place);
    TRY(record());
    TRY(run_script(*node_, script, output_));
    for (const auto& line : std::exchange(output_, {})) log_step("  | " + line);
  }
  return {};
}

/// Does all that can fail for lack of space, and replaces nothing. The ledger is the last of the files.
Status Transaction::stage_files() {
  const Plan& plan = report_->plan;
  const NodeRoot& root = node_->root;
  TRY(step("prepare the files", timing_.step));
  Ledger ledger = plan.ledger;
  ledger.remember(with_extent(log_.attempt, plan));
  const FileState ledger_file = FileState::file(print_ledger(ledger), 0600);

  for (const auto& change : plan.files)
    log_.files.push_back({change.path, change.before.exists(), fingerprint_of(change.after)});
  log_.files.push_back({places::ledger, TRY(root.stat(places::ledger)).exists(), fingerprint_of(ledger_file)});
  log_.new_folders = plan.new_folders;
  log_.spent_folders = plan.spent_folders;
  log_.reload = plan.effects.reload;
  TRY(record());

  for (const auto& folder : plan.new_folders) TRY(make_folders(root, folder));
  for (std::size_t index = 0; index < log_.files.size(); ++index) {
    const auto& [path, existed, fingerprint] = log_.files[index];
    const FileState& after = index < plan.files.size() ? plan.files[index].after : ledger_file;
    if (existed) TRY(keep_as_spare(root, path, log_.old_name(index)));
    if (after.exists()) TRY(create_spare(root, path, log_.new_name(index), after));
  }
  return sync_folders(root, log_);
}

Status Transaction::switch_files() {
  const auto& changes = report_->plan.files;
  step_ = "write the files";
  for (const auto& change : changes) TRY(require_unchanged(node_->root, change));
  log_.attempt = with_extent(log_.attempt, report_->plan);
  log_.switched = true;
  TRY(record());
  for (std::size_t index = 0; index < changes.size(); ++index) {
    const FileChange& change = changes[index];
    log_step(cat(change.verb(), ' ', change.path), {{"PATH", change.path}});
    TRY(change.after.exists() ? rename_file(node_->root, log_.new_name(index), change.path)
                              : remove_file(node_->root, change.path));
  }
  return sync_folders(node_->root, log_);
}

Status Transaction::restart_units() {
  const Systemd* systemd = node_->systemd();
  if (systemd != nullptr && log_.reload) {
    TRY(step("reload systemd", timing_.step));
    TRY(systemd->reload(timing_.step));
  }
  const Moment epoch = now();
  for (const auto& unit : log_.units) {
    if (!unit.restart && !TRY(fell_with_another(systemd, unit, epoch))) continue;
    if (systemd != nullptr) TRY(step("restart " + unit.name, 2 * timing_.step));
    Status restarted = restart_unit(node_->root, systemd, unit, epoch, timing_.step);
    if (!restarted && (unit.was == Was::Running || restarted.error().reason != Reason::RestartFailed)) return restarted;
    if (!restarted)
      report_->warnings.push_back(
          {Reason::UnhealthyBefore, unit.name, cat("after the change too, ", restarted.error().message)});
    // Without CRI the kubelet would fail too, and take the blame.
    if (probes_ && unit.name == report_->plan.facts.containerd_unit) TRY(probes_->containerd(announce_));
  }
  return {};
}

Status Transaction::probe(const Ledger& ledger) {
  if (!probes_) return {};
  TRY(probes_->containerd(announce_));
  TRY(probes_->kubelet(announce_, !log_.attempt.scripts.empty()));
  return probes_->health_checks(announce_, ledger, output_);
}

Status Transaction::commit() {
  TRY(step("commit", timing_.step));
  TRY(rename_file(node_->root, log_.new_name(log_.files.size() - 1), places::ledger));
  TRY(sync_folder(node_->root, places::state_folder));
  return rename_file(node_->root, places::undo_log, places::committed_log);
}

Fault Transaction::fault_from(const Problem& problem) {
  Fault fault{problem, step_, std::exchange(output_, {})};
  if (node_->live() && problem.place.ends_with(".service") && !contains(problem.place, "/")) {
    fault.log = journal_excerpt(problem.place, parse_utc(log_.attempt.time).value_or(WallTime()));
  }
  return fault;
}

void Transaction::back_out(const Problem& cause) {
  const NodeRoot& root = node_->root;
  report_->errors.push_back(fault_from(cause));
  report_->ending = Ending::Refused;
  // What is on the disk decides: a write of the log that failed may have landed all the same.
  auto stored = read_undo_log(root, places::undo_log);
  if (stored && !*stored) return;
  if (stored) log_ = **std::move(stored);

  log_step(cat("failed at the step \"", step_, "\" with ", about(cause.reason).name, ", so the change is undone"));
  const auto give_up = [&](const Fault& fault, std::string_view situation) {
    report_->ending = Ending::UndoFailed;
    report_->errors.push_back({{Reason::UndoFailed, fault.problem.place, cat(situation, ": ", fault.problem.message)},
                               fault.step,
                               fault.log});
  };
  if (const Status undone = undo(undo_context(*node_), log_, report_->errors.front()); !undone) {
    return give_up({undone.error(), "undo"}, "the undo is not finished, and nodesmith recover tries again");
  }
  add_problems(report_->warnings, left_by(root, log_));
  recorded_ = false;
  step_.clear();
  if (const Status healthy = log_.switched || !log_.attempt.scripts.empty() ? probe(*before_) : Status(); !healthy) {
    give_up(fault_from(healthy.error()), "the old files are back, but the node is not healthy");
  } else {
    report_->ending = Ending::Undone;
  }

  Ledger ledger = *before_;
  log_.attempt.ending = report_->ending;
  ledger.remember(log_.attempt);
  // If this fails, the undone log still tells the history.
  std::ignore = write_ledger(root, ledger);
}

}  // namespace nodesmith
