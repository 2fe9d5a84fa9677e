// `nodesmith status`.
#include "agent/cli/commands/commands.h"
#include "agent/cli/options.h"
#include "agent/cli/output/json.h"
#include "agent/cli/output/text.h"
#include "agent/engine/plan/node_status.h"

namespace nodesmith {
namespace {

struct StatusOptions {
  OutputOptions output;
  TargetOptions target;
  bool exit_code = false;
};

Result<int> show_status(const StatusOptions& options) {
  const Node node = TRY(options.target.open());
  NodeStatus status = TRY(read_node_status(node.root));
  TRY(add_planned_drift(node, status));
  print(options.output.json ? status_json(status) : status_text(status));
  return options.exit_code && (!status.drift.empty() || status.unfinished) ? differences_found : 0;
}

}  // namespace

void declare_status(CliCommand& command) {
  auto& options = command.runs(show_status);
  add_output(command, options.output);
  add_target(command, options.target);
  add_folder_facts(command, options.target);
  add_read_back(command, options.target);
  command.flag("--exit-code", options.exit_code, "Exit with 3 if there is drift, or an unfinished change");
  command.example("Show how this node stands", "--host");
  command.example("For a script: exit with 3 if it has drifted", "--host -o json --exit-code");
}

}  // namespace nodesmith
