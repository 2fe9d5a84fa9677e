// `nodesmith plan`, `apply`, `rollback`, `remove` and `recover`: those that end in the report of a change.
#include "agent/engine/change.h"

#include "agent/cli/commands/commands.h"
#include "agent/cli/input.h"
#include "agent/cli/options.h"
#include "agent/cli/output/json.h"
#include "agent/cli/output/text.h"
#include "agent/engine/leaving.h"

namespace nodesmith {
namespace {

struct ChangeOptions {
  Strings paths;
  OutputOptions output;
  TargetOptions target;
  Request request;  ///< Without its owners, which come from `paths`.
  bool only_plan = false;
  bool exit_code = false;
};

struct RecoverOptions {
  OutputOptions output;
  TargetOptions target;
  Duration lock_timeout = Timing().lock;
};

void tell_report(const Report& report, const OutputOptions& output) {
  if (!output.json && report.errors.empty()) {
    for (const auto& skipped : report.plan.not_done) print(cat("not done in a folder: ", skipped, '\n'));
  }
  log_outcome(report);
  if (output.json) print(report_json(report));
}

Result<int> change(const ChangeOptions& options) {
  const OutputOptions& output = options.output;
  Input input = options.paths.empty() ? Input() : TRY(load_input(options.paths));
  Request request = options.request;
  request.owners = std::move(input.owners);
  const Node node = TRY(options.only_plan ? options.target.open() : options.target.open_to_change());
  const auto show_diffs = [&](const Plan& plan) {
    if (!output.json) print(diffs_text(plan, output.colour));
  };
  Report report = options.only_plan ? preview(node, request) : make_change(node, request, show_diffs);
  if (request.action == Action::Remove && !options.only_plan) leave_if_unused(node, request.timing.lock, report);
  if (options.only_plan && !output.json) {
    if (report.plan.facts.files != nullptr) print(distribution_line(report.plan.facts.distribution.name));
    print(plan_text(report.plan, output.colour));
  }
  add_problems(report.warnings, input.warnings);
  tell_report(report, output);
  return options.exit_code && report.ending == Ending::Planned ? differences_found : report.exit_code();
}

Result<int> finish_undo(const RecoverOptions& options) {
  const Report report = recover_node(TRY(options.target.open_to_change()), options.lock_timeout);
  tell_report(report, options.output);
  return report.exit_code();
}

void add_lock_timeout(CliCommand& to, Duration& timeout) {
  add_duration(to, "--lock-timeout", timeout, 0s, "How long to wait for another change");
}

/// What plan, apply, rollback and remove all have.
ChangeOptions& declare_change(CliCommand& command, Action action) {
  auto& options = command.runs(change);
  options.request.action = action;
  if (action == Action::Apply) add_documents(command, options.paths).required();
  add_output(command, options.output);
  add_planning(command, options.target, options.request);
  add_read_back(command, options.target);
  return options;
}

Request& declare_taking_back(CliCommand& command, Action action) {
  auto& options = declare_change(command, action);
  add_changing(command, options.request);
  add_lock_timeout(command, options.request.timing.lock);
  command.flag("--dry-run", options.only_plan, "Only show the plan");
  return options.request;
}

}  // namespace

void declare_plan(CliCommand& command) {
  auto& options = declare_change(command, Action::Apply);
  options.only_plan = true;
  command.flag("--exit-code", options.exit_code, "Exit with 3 if there are changes");
  command.example("See what a profile would change on this node", "-f profile.yaml --host");
  command.example("The same for a folder with the files of an ARM64 node",
                  "-f profile.yaml --root ./node --arch arm64");
}

void declare_apply(CliCommand& command) {
  Request& request = declare_change(command, Action::Apply).request;
  add_changing(command, request);
  add_lock_timeout(command, request.timing.lock);
  command.example("Apply a profile to this node", "-f profile.yaml --host");
  command.example("Write a folder of documents into a node's image, with a report for programs",
                  "-f profiles/ --root ./node -o json");
}

void declare_rollback(CliCommand& command) {
  Request& request = declare_taking_back(command, Action::Rollback);
  command.option("OWNER", "TEXT", request.names,
                 "A profile or other document, by the name that status lists. Default: those of the last change");
  command.example("Take back the last change", "--host");
  command.example("See what taking one profile back would do", "nodeprofile/mirrors --host --dry-run");
}

void declare_remove(CliCommand& command) {
  Request& request = declare_taking_back(command, Action::Remove);
  command.option("OWNER", "TEXT", request.names, "A profile or other document, by the name that status lists");
  command.flag("--all", request.all, "Remove every owner, and then nodesmith's own files").excludes("OWNER");
  command.require([&] { return request.all || !request.names.empty(); }, "An OWNER, or --all, is required");
  command.example("Take one profile off this node", "nodeprofile/mirrors --host");
  command.example("Leave the node as it was before nodesmith", "--all --host");
}

void declare_recover(CliCommand& command) {
  auto& options = command.runs(finish_undo);
  add_output(command, options.output);
  add_target(command, options.target);
  add_lock_timeout(command, options.lock_timeout);
  command.example("Finish the undo of a change that was cut off", "--host");
}

}  // namespace nodesmith
