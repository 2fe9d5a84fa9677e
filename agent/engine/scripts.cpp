#include "agent/engine/scripts.h"

#include <algorithm>
#include <ranges>

#include "base/digest.h"
#include "render/checks/checks.h"
#include "render/formats/script_text.h"

namespace nodesmith {
namespace {

using Run = ScriptSpec::Run;

Result<Strings> interpreter_for(const NodeFiles& node, const std::string& given, const std::string& text) {
  if (Strings words = given.empty() ? shebang_of(text) : split_unit_words(given); !words.empty()) return words;
  return Strings{TRY(has_program(node, "/bin/bash")) ? "/bin/bash" : "/bin/sh"};
}

/// What a script and its undo have in common.
Job job_beside(const ScriptSpec& script) {
  Job job{.name = script.name,
          .environment = script.environment,
          .working_folder = script.working_folder,
          .timeout = script.timeout};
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

/// The record of this very content, or else of the script that had this name. A profile that takes a document over
/// inherits its records.
const ScriptRecord* predecessor(const ScriptRecord& script, const std::string& owner, const Ledger& before,
                                const Plan& plan) {
  const ScriptRecord* found = nullptr;
  for (const auto& [name, record] : before.owners) {
    if (name != owner && (!plan.owners.contains(name) || !plan.owners.at(name).empty())) continue;
    for (const auto& earlier : record.scripts) {
      if (earlier.digest == script.digest && earlier.name == script.name) return &earlier;
      if (earlier.digest == script.digest || (earlier.name == script.name && found == nullptr)) found = &earlier;
    }
  }
  return found;
}

bool is_due(const ScriptSpec& script, const ScriptRecord& now, const ScriptRecord* last) {
  if (last == nullptr) return true;
  if (script.run == Run::Once) return false;
  return last->digest != now.digest || (script.run == Run::EveryBoot && last->boot_id != now.boot_id);
}

/// Nothing for a script that is new to a folder, where it cannot run.
Result<std::optional<ScriptRecord>> plan_script(const Node& node, const ScriptSpec& script, const std::string& owner,
                                                const Ledger& before, Plan& plan) {
  const auto made = runnable(node.root, script);
  if (!made && node.live()) return Failure(made.error());
  ScriptRecord record{script.name, made ? made->digest : "", node.boot_id(), script.phase, true, script.reboot};
  const ScriptRecord* last = predecessor(record, owner, before, plan);
  const bool due = is_due(script, record, last);
  const std::string action = "run the script " + script.name;
  if (!node.live()) {
    if (due) plan.not_done.push_back(action);
    return last == nullptr ? std::nullopt : std::optional(*last);
  }
  if (!script.undo.empty()) {
    Job undo = job_beside(script);
    undo.name += "-undo";
    const bool has_own = !shebang_of(clean_script(script.undo)).empty();
    record.undo = TRY(job_with_text(node.root, std::move(undo), has_own ? "" : script.interpreter, script.undo));
  }

  // The work of a script that waits for its reboot may not show yet.
  const bool settled = !due && (script.run == Run::Once || (last->reboot && last->boot_id == record.boot_id));
  const bool checked = !script.check.empty() && !settled;
  const bool runs = checked ? !run_script_check(node, script.check, script.environment).succeeded() : due;
  if (due) add_once(plan.changing, owner);
  if (runs) {
    // An undo would also take back what an earlier change did, and that must stay.
    plan.tasks.push_back(
        {{script_place(script.name, owner), action, due ? "it is due to run" : "its check fails", {owner}},
         Task::Kind::Script,
         script.phase,
         made->job,
         {},
         script.reboot ? "" : script.check,
         last == nullptr || !last->ran ? record.undo : std::nullopt});
    return record;
  }
  record.ran = last != nullptr && last->ran;
  record.reboot = last != nullptr && last->reboot && last->boot_id == (due ? record.boot_id : last->boot_id);
  if (!due) record.boot_id = last->boot_id;
  return record;
}

bool is_carried_on(const ScriptRecord& script, const std::string& owner, const Plan& plan) {
  return std::ranges::any_of(plan.ledger.owners, [&](const auto& other) {
    const bool heir = other.first == owner || (plan.owners.at(owner).empty() && plan.owners.contains(other.first));
    return std::ranges::any_of(other.second.scripts, [&](const ScriptRecord& one) {
      return heir && (one.digest == script.digest || one.name == script.name);
    });
  });
}

}  // namespace

std::string script_place(const std::string& name, const std::string& owner) {
  return cat("script ", name, " of ", owner);
}

Finished run_script_check(const Node& node, const std::string& check,
                          const std::map<std::string, std::string>& environment) {
  Command command{.arguments = {"/bin/sh", "-c", clean_script(check)}, .timeout = check_timeout, .chatty = true};
  for (const auto& [name, value] : environment) command.environment.push_back(cat(name, '=', value));
  return node.run(command);
}

Result<std::vector<ScriptRecord>> plan_scripts(const Node& node, const Resources& wanted, const Ledger& before,
                                               Plan& plan) {
  std::vector<ScriptRecord> records;
  for (const auto& script : wanted.scripts) {
    if (auto record = TRY(plan_script(node, script, wanted.owner, before, plan))) records.push_back(*std::move(record));
  }
  return records;
}

void plan_dropped_scripts(const Node& node, const Ledger& before, Plan& plan) {
  // Things go in the reverse of the order in which they came, unless an undo could then spoil its successor's work.
  const bool mirrored = plan.tasks.empty();
  std::vector<Task> undos;
  for (const auto& [owner, record] : before.owners) {
    for (const auto& script : std::views::reverse(record.scripts)) {
      if (!plan.owners.contains(owner) || !script.ran || is_carried_on(script, owner, plan)) continue;
      const std::string place = script_place(script.name, owner);
      if (!script.undo || !node.live()) {
        plan.warnings.push_back({Reason::LeftInPlace, place, "what it did is not undone"});
        continue;
      }
      const Phase phase = mirrored && script.phase == Phase::Before ? Phase::After : Phase::Before;
      undos.push_back(
          {{place, "run the undo of " + script.name, "", {owner}}, Task::Kind::ScriptUndo, phase, *script.undo});
    }
  }
  if (!plan.prepared) plan.tasks.insert(plan.tasks.begin(), undos.begin(), undos.end());
}

Problems owed_reboots(const Ledger& ledger, const std::string& boot_id) {
  Problems owed;
  for (const auto& [owner, record] : ledger.owners) {
    for (const auto& script : record.scripts) {
      if (!script.reboot || script.boot_id != boot_id) continue;
      owed.push_back({Reason::RebootRequired, script_place(script.name, owner), "the node needs a reboot",
                      "drain it and reboot it, or pass --reboot"});
    }
  }
  return owed;
}

}  // namespace nodesmith
