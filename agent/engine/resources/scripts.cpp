#include "agent/engine/resources/scripts.h"

#include <algorithm>
#include <ranges>

#include "agent/engine/resources/boot.h"
#include "agent/engine/resources/kinds.h"
#include "base/digest.h"
#include "render/checks/checks.h"
#include "render/formats/script_text.h"

namespace nodesmith {
namespace {

using Run = ScriptSpec::Run;

std::string script_place(const std::string& name, const std::string& owner) {
  return cat("script ", name, " of ", owner);
}

Result<Strings> interpreter_for(const NodeFiles& node, const std::string& given, const std::string& text) {
  if (Strings words = given.empty() ? shebang_of(text) : split_unit_words(given); !words.empty()) return words;
  return Strings{TRY(has_program(node, "/bin/bash")) ? "/bin/bash" : "/bin/sh"};
}

/// What a script and its undo have in common.
Job job_beside(const ScriptSpec& script) {
  Job job{.name = script.name,
          .environment = script.environment,
          .working_folder = script.working_folder,
          .timeout = script.timeout,
          .secret_variables = script.secret_variables};
  for (const auto& [name, bytes] : script.beside) job.files[name] = name.ends_with(".sh") ? clean_script(bytes) : bytes;
  return job;
}

Result<Job> job_with_text(const NodeFiles& node, Job job, const std::string& interpreter, const std::string& text) {
  const std::string clean = clean_script(text);
  job.interpreter = TRY(interpreter_for(node, interpreter, clean));
  for (job.script = job.name; job.files.contains(job.script) && job.files[job.script] != clean;) job.script += '_';
  job.files[job.script] = clean;
  return job;
}

struct Runnable {
  Job job;
  std::string digest;  ///< Of all that the script is given. It runs again when this changes.
};

Result<Runnable> runnable(const NodeFiles& node, const ScriptSpec& script) {
  const auto text = script.path.empty() ? script.content : TRY(node.read(script.path));
  if (!text) return fail(Reason::ScriptFailed, script.place, cat(script.path, " is not on the node"));
  Job job = job_beside(script);
  if (!script.program.empty()) {
    job.interpreter = {script.program};
  } else {
    job = TRY(job_with_text(node, std::move(job), script.interpreter, *text));
  }
  // One that is on the node may look for others beside itself.
  if (!script.path.empty() && clean_script(*text) == *text) job.script = script.path;
  job.args = script.args;

  Strings parts = {script.interpreter, script.program, script.working_folder, clean_script(*text), "args"};
  parts.insert(parts.end(), script.args.begin(), script.args.end());
  for (const auto& [name, value] : script.environment) parts.insert(parts.end(), {"env", name, value});
  for (const auto& [name, bytes] : script.beside) {
    if (!is_among(name, script.siblings)) parts.insert(parts.end(), {"file", name, job.files.at(name)});
  }
  Sha256 digest;
  for (const auto& part : parts) digest.add(cat(part.size(), ':', part));
  return Runnable{std::move(job), digest.hex()};
}

/// It was last run, or taken back, by a change that failed. So its record no longer says what is on the node.
bool is_disturbed(const std::string& place, const Ledger& ledger) {
  const auto history = std::views::reverse(ledger.history);
  const auto last =
      std::ranges::find_if(history, [&](const Attempt& attempt) { return is_among(place, attempt.scripts); });
  return last != history.end() && last->ending != Ending::Applied;
}

/// Plans the scripts of one owner.
class ScriptPlanner {
 public:
  ScriptPlanner(PlanDraft& draft, std::string owner)
      : node_(&draft.node),
        owner_(std::move(owner)),
        before_(&draft.before),
        plan_(&draft.plan),
        after_(node_after(draft.node.root, draft.plan)) {
    // A profile that takes a document over inherits its records.
    for (const auto& [name, record] : before_->owners) {
      if (name == owner_ || (plan_->owners.contains(name) && plan_->owners.at(name).empty()))
        earlier_.insert(earlier_.end(), record.scripts.begin(), record.scripts.end());
    }
    unmatched_ = earlier_;
    // What has run for a pool that the node has left need not run again.
    for (const auto& pool : draft.left_pools)
      std::ranges::copy(before_->owners.at(pool).scripts, std::back_inserter(unmatched_));
  }

  /// Nothing for a script that is new to a folder, where it cannot run.
  Result<std::optional<ScriptRecord>> plan(const ScriptSpec& script) {
    const auto made =
        runnable(script.phase == Phase::After ? static_cast<const NodeFiles&>(after_) : node_->root, script);
    if (!made && node_->live()) return Failure(made.error());
    ScriptRecord record{script.name, made ? made->digest : "", node_->boot_id(), script.phase, true, script.reboot};
    auto last = predecessor(record);
    const std::string place = script_place(script.name, owner_);
    const std::string action = "run the script " + script.name;
    const bool is_new = !last || (script.run != Run::Once && last->digest != record.digest) ||
                        (script.check.empty() && is_disturbed(place, *before_));
    const bool due = is_new || (script.run == Run::EveryBoot && last->boot_id != record.boot_id);
    if (!node_->live()) {
      if (due) plan_->not_done.push_back(action);
      return last;
    }
    record.undo = TRY(undo_of(script));
    if (is_new) add_once(plan_->changing, owner_);
    if (!must_run(script, due, last)) return without_run(std::move(record), due, last);

    Task task{{place, action, due ? "it is due to run" : "its check fails", {owner_}},
              Task::Kind::Script,
              script.phase,
              made->job};
    task.for_boot = due && !is_new;
    // The work of a script that waits for its reboot may not show yet.
    if (!script.reboot) task.check = script.check;
    // An undo would also take back what an earlier change did, and that must stay.
    if (!last || !last->ran) task.undo = record.undo;
    plan_->tasks.push_back(std::move(task));
    return record;
  }

 private:
  /// A record of this very content that no other script has matched, or else that of the script which had this name.
  std::optional<ScriptRecord> predecessor(const ScriptRecord& script) {
    std::ranges::stable_partition(unmatched_, [&](const ScriptRecord& one) { return one.name == script.name; });
    if (const auto same = std::ranges::find(unmatched_, script.digest, &ScriptRecord::digest);
        same != unmatched_.end()) {
      ScriptRecord found = *same;
      unmatched_.erase(same);
      return found;
    }
    const auto namesake = std::ranges::find(earlier_, script.name, &ScriptRecord::name);
    return namesake == earlier_.end() ? std::nullopt : std::optional(*namesake);
  }

  Result<std::optional<Job>> undo_of(const ScriptSpec& script) const {
    if (script.undo.empty()) return std::nullopt;
    Job undo = job_beside(script);
    undo.name += "-undo";
    const bool has_own = !shebang_of(clean_script(script.undo)).empty();
    return TRY(job_with_text(node_->root, std::move(undo), has_own ? "" : script.interpreter, script.undo));
  }

  [[nodiscard]] bool must_run(const ScriptSpec& script, bool due, const std::optional<ScriptRecord>& last) const {
    const bool settled = !due && (script.run == Run::Once || (last->reboot && last->boot_id == node_->boot_id()));
    return script.check.empty() || settled ? due
                                           : !run_script_check(*node_, script.check, script.environment).succeeded();
  }

  static ScriptRecord without_run(ScriptRecord record, bool due, const std::optional<ScriptRecord>& last) {
    if (!due) record.boot_id = last->boot_id;
    record.ran = last && last->ran;
    record.reboot = last && last->reboot && last->boot_id == record.boot_id;
    return record;
  }

  const Node* node_;
  std::string owner_;
  const Ledger* before_;
  Plan* plan_;
  Overlay after_;
  std::vector<ScriptRecord> earlier_;
  std::vector<ScriptRecord> unmatched_;
};

bool is_carried_on(const ScriptRecord& script, const std::string& owner, const Plan& plan) {
  return std::ranges::any_of(plan.ledger.owners, [&](const auto& other) {
    const bool heir = other.first == owner || (plan.owners.at(owner).empty() && plan.owners.contains(other.first));
    return std::ranges::any_of(other.second.scripts, [&](const ScriptRecord& one) {
      return heir && (one.digest == script.digest || one.name == script.name);
    });
  });
}

/// Adds a task for each of an owner's scripts that is due, and gives the owner's records as they will be. It runs the
/// scripts' checks.
Result<std::vector<ScriptRecord>> claim_scripts(PlanDraft& draft, const Resources& wanted) {
  std::vector<ScriptRecord> records;
  if (wanted.scripts.empty()) return records;
  ScriptPlanner planner(draft, wanted.owner);
  for (const auto& script : wanted.scripts) {
    if (auto record = TRY(planner.plan(script))) records.push_back(*std::move(record));
  }
  return records;
}

/// A task for each undo, and a warning for each script that has none.
void withdraw_scripts(PlanDraft& draft) {
  Plan& plan = draft.plan;
  // Things go in the reverse of the order in which they came, unless an undo could then spoil its successor's work.
  const bool mirrored = plan.tasks.empty();
  std::vector<Task> undos;
  for (const auto& [owner, record] : draft.before.owners) {
    for (const auto& script : std::views::reverse(record.scripts)) {
      if (!plan.owners.contains(owner) || !script.ran || is_carried_on(script, owner, plan)) continue;
      const std::string place = script_place(script.name, owner);
      if (!script.undo || !draft.node.live()) {
        draft.warnings.push_back({Reason::LeftInPlace, place, "what it did is not undone"});
        continue;
      }
      const Phase phase = mirrored && script.phase == Phase::Before ? Phase::After : Phase::Before;
      undos.push_back(
          {{place, "run the undo of " + script.name, "", {owner}}, Task::Kind::ScriptUndo, phase, *script.undo});
    }
  }
  if (!plan.prepared) plan.tasks.insert(plan.tasks.begin(), undos.begin(), undos.end());
}

Status plan_scripts(PlanDraft& draft) {
  if (!draft.plan.prepared) {
    for (const auto& one : draft.wanted) draft.ledger.owners.at(one.owner).scripts = TRY(claim_scripts(draft, one));
  }
  withdraw_scripts(draft);
  return {};
}

Strings scripts_held_by(const Ledger& ledger, const std::string& owner) {
  Strings places;
  for (const auto& script : ledger.owners.at(owner).scripts) places.push_back("script " + script.name);
  return places;
}

}  // namespace

extern const ResourceKind script_kind{
    .round = ResourceKind::Round::AfterFiles, .plan = plan_scripts, .held_by = scripts_held_by};

Finished run_script_check(const Node& node, const std::string& check,
                          const std::map<std::string, std::string>& environment) {
  Command command{.arguments = {"/bin/sh", "-c", clean_script(check)}, .timeout = check_timeout, .chatty = true};
  for (const auto& [name, value] : environment) command.environment.push_back(cat(name, '=', value));
  return node.run(command);
}

Problems owed_reboots(const Ledger& ledger, const std::string& boot_id) {
  const char* hint = "drain it and reboot it, or pass --reboot";
  Problems owed;
  for (const auto& [owner, record] : ledger.owners) {
    for (const auto& script : record.scripts) {
      if (!script.reboot || script.boot_id != boot_id) continue;
      owed.push_back(
          {Reason::RebootRequired, script_place(script.name, owner), "the node needs a reboot", hint, {owner}});
    }
  }
  if (ledger.boot && !ledger.boot->reboot_for.empty() && ledger.boot->reboot_in == boot_id) {
    owed.push_back(
        {Reason::RebootRequired, kernel_args_place,
         ledger.trial() != nullptr ? "the node needs a reboot, which tries them once" : "the node needs a reboot", hint,
         ledger.boot->reboot_for});
  }
  return owed;
}

bool owes_reboot(const Ledger& ledger, const std::string& owner, const std::string& boot_id) {
  return std::ranges::any_of(owed_reboots(ledger, boot_id),
                             [&](const Problem& one) { return is_among(owner, one.owners); });
}

}  // namespace nodesmith
