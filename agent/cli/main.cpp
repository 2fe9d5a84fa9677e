// nodesmith: runs one command, and prints its report.
#include <unistd.h>

#include <csignal>

#include "agent/cli/arguments.h"
#include "agent/cli/commands/api_address.h"
#include "agent/cli/commands/doctor.h"
#include "agent/cli/commands/explain.h"
#include "agent/cli/commands/lint.h"
#include "agent/cli/commands/manifests.h"
#include "agent/cli/commands/pool_control.h"
#include "agent/cli/commands/pool_status.h"
#include "agent/cli/commands/schema.h"
#include "agent/cli/input.h"
#include "agent/cli/output/json.h"
#include "agent/cli/output/text.h"
#include "agent/controller/controller.h"
#include "agent/controller/uninstall.h"
#include "agent/daemon/agent_loop.h"
#include "agent/engine/change.h"
#include "agent/sidecar/sidecar.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

constexpr int differences_found = 3;

int finish(const Arguments& arguments, const Report& report) {
  if (!arguments.json) {
    for (const auto& skipped : report.errors.empty() ? report.plan.not_done : Strings())
      print(cat("not done in a folder: ", skipped, '\n'));
  }
  log_problems(report);
  log_step(summary_text(report), {{"OUTCOME", cat(name_of(report.ending))}});
  if (arguments.json) print(report_json(report));
  return arguments.exit_code && report.ending == Ending::Planned ? differences_found : report.exit_code();
}

Result<Node> open_target(const Arguments& arguments, bool changes) {
  Node node = TRY(arguments.host ? Node::open_host() : Node::open_folder(arguments.root));
  node.containerd_version = arguments.containerd_version;
  node.architecture = arguments.architecture;
  if (changes && node.live()) log_to_journal_too(TRY(node.root.outside(journal_socket)));
  return node;
}

Result<int> validate(const Arguments& arguments) {
  const Input input = TRY(load_input(arguments.paths));
  for (const auto& warning : input.warnings) log_warning(warning);
  for (const auto& owner : input.owners) log_step(cat(owner.name, " is valid, revision ", owner.revision));
  if (arguments.json) print(validation_json(input));
  return 0;
}

/// plan, apply, rollback and remove.
Result<int> change(const Arguments& arguments) {
  Input input = arguments.paths.empty() ? Input() : TRY(load_input(arguments.paths));
  Request request = arguments.request;
  request.owners = std::move(input.owners);
  const bool only_plan = arguments.command == "plan" || arguments.dry_run;
  const Node node = TRY(open_target(arguments, !only_plan));
  const auto show_diffs = [&](const Plan& plan) {
    if (!arguments.json) print(diffs_text(plan, arguments.colour));
  };
  Report report = only_plan ? preview(node, request) : make_change(node, request, show_diffs);
  if (only_plan && !arguments.json) print(diffs_text(report.plan, arguments.colour) + steps_text(report.plan));
  add_problems(report.warnings, input.warnings);
  return finish(arguments, report);
}

Result<int> show_status(const Arguments& arguments) {
  const Node node = TRY(open_target(arguments, false));
  NodeStatus status = TRY(read_node_status(node.root));
  TRY(add_planned_drift(node, status));
  print(arguments.json ? status_json(status) : status_text(status));
  return arguments.exit_code && (!status.drift.empty() || status.unfinished) ? differences_found : 0;
}

Result<int> pool(const Arguments& arguments) {
  KubeClient client = TRY(KubeClient::open(arguments.kube));
  if (arguments.pool_command == "status") return pool_status(client, arguments);
  log_step(TRY(control_pool(client, arguments)));
  return 0;
}

Status agent(Arguments arguments) {
  const Node node = TRY(open_target(arguments, true));
  arguments.kube.fallback = [&node]() -> std::optional<ApiAddress> {
    const auto address = kubelet_api_address(node);
    return address ? std::optional(*address) : std::nullopt;
  };
  return run_agent(node, arguments);
}

Status chart_hook(const Arguments& arguments) {
  KubeClient client = TRY(KubeClient::open(with_noted_fallback(arguments.kube, arguments.address_file)));
  if (arguments.topic == "pre-delete") return delete_release_pools(client, arguments.release, arguments.timeout);
  return remove_pool_leftovers(client, arguments.installation.name_space, arguments.timeout);
}

Result<int> run_command_line(const Arguments& arguments) {
  const std::string& command = arguments.command;
  if (command == "ready") return access(arguments.ready_file.c_str(), F_OK) == 0 ? 0 : 1;
  if (command == "validate") return validate(arguments);
  if (command == "status") return show_status(arguments);
  if (command == "pool") return pool(arguments);
  if (command == "lint") return lint(arguments);
  if (command == "doctor") return doctor(TRY(open_target(arguments, false)), arguments);
  if (command == "sidecar") return run_sidecar();
  if (command == "recover")
    return finish(arguments, recover_node(TRY(open_target(arguments, true)), arguments.request.timing.lock));
  if (command == "explain") {
    print(TRY(explain(arguments.topic)));
  } else if (command == "history") {
    const Ledger ledger = TRY(read_ledger(TRY(open_target(arguments, false)).root));
    print(arguments.json ? history_json(ledger) : history_text(ledger));
  } else if (command == "agent") {
    TRY(agent(arguments));
  } else if (command == "schema") {
    print(TRY(json_schema(arguments.topic)));
  } else if (command == "api-address") {
    TRY(note_api_address(TRY(open_target(arguments, false)), arguments.address_file));
  } else if (command == "chart-hook") {
    TRY(chart_hook(arguments));
  } else if (command == "manifests") {
    print(TRY(manifests_output(arguments)));
  } else if (command == "controller") {
    TRY(check_installation(arguments.installation));
    TRY(run_controller({with_noted_fallback(arguments.kube, arguments.address_file), arguments.installation,
                        arguments.input_namespaces, arguments.metrics_address}));
  } else {
    return change(arguments);
  }
  return 0;
}

int run(const Arguments& arguments) {
  const LogStyle style = arguments.json || arguments.command == "manifests" ? LogStyle::Aside : LogStyle::Command;
  start_log(is_among(arguments.command, {"agent", "controller"}) ? LogStyle::Daemon : style, arguments.colour);
  const auto code = run_command_line(arguments);
  if (code) return *code;
  const Report report = Report::refusal(code.error());
  log_problems(report);
  if (arguments.json) print(report_json(report));
  return report.exit_code();
}

}  // namespace
}  // namespace nodesmith

int main(int count, char** words) {
  // A reader that goes away, such as `head` or a dying container runtime, must not cut a change short.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const auto parsed = nodesmith::parse_arguments(count, words);
  const auto* arguments = std::get_if<nodesmith::Arguments>(&parsed);
  return arguments == nullptr ? *std::get_if<int>(&parsed) : nodesmith::run(*arguments);
}
