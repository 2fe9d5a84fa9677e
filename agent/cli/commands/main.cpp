// nodesmith: the table of its commands, of which it runs one.
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>

#include "agent/cli/commands/commands.h"
#include "agent/cli/options.h"
#include "agent/cli/output/json.h"
#include "agent/cli/output/text.h"

namespace nodesmith {
namespace {

constexpr const char* on_a_node = "On a node";
constexpr const char* on_a_cluster = "On a cluster";
constexpr const char* for_documents = "Writing documents";
/// Only the chart and the pods run these.
constexpr const char* hidden = "";

/// In the order of the help.
constexpr auto command_table = std::to_array<CommandEntry>({
    {"plan", declare_plan, on_a_node, "Show what apply would do. Writes nothing"},
    {"apply", declare_apply, on_a_node, "Make the node match the documents, or leave it as it was"},
    {"status", declare_status, on_a_node, "Show what is applied, and what has drifted from it"},
    {"history", declare_history, on_a_node, "Show the recent changes, with those that failed"},
    {"rollback", declare_rollback, on_a_node, "Go back to the revision before"},
    {"remove", declare_remove, on_a_node, "Put back what was there before nodesmith"},
    {"recover", declare_recover, on_a_node, "Undo a change that was left unfinished, or settle a trial boot"},
    {"doctor", declare_doctor, on_a_node, "Say why this node cannot run Kata, Cube or GPU pods"},
    {"agent", declare_agent, on_a_node, "Apply, then follow the documents and watch for drift"},
    {"pool", declare_pool, on_a_cluster, "Preview, follow and steer rollouts. Also works as kubectl nodesmith"},
    {"manifests", declare_manifests, on_a_cluster,
     "Print Kubernetes objects: those of the pools, the CRDs, or an install for Cluster API"},
    {"validate", declare_validate, for_documents, "Check documents. Needs no node, and runs nothing"},
    {"explain", declare_explain, for_documents, "Print the fields of a kind of document, or the reason codes"},
    {"schema", declare_schema, for_documents, "Print the JSON Schema of a kind of document, for editors"},
    {"capture", declare_capture, for_documents, "Print a profile for a node that was tuned by hand"},
    {"lint", declare_lint, for_documents, "Check workloads against the rules of GPU, Cube and sandbox pools"},
    {"controller", declare_controller, hidden, "Turn NodeProfiles into revisions, and pace their rollouts"},
    {"sidecar", declare_sidecar, hidden,
     "Put envd in $ENVD_DIR for a sandbox, and wait. With ENVD_DIR set, this is the default"},
    {"ready", declare_ready, hidden, "Exit with 0 if the agent's --ready-file exists"},
    {"api-address", declare_api_address, hidden, "For the chart: note where a node's kubelet finds the API server"},
    {"chart-hook", declare_chart_hook, hidden, "For the chart: take the pools down in helm uninstall"},
});

void declare_program(CliCommand& program) {
  program.example("See what a profile would change on this node", "plan -f profile.yaml --host");
  program.example("Follow the rollout of the pool arm", "pool status arm --watch");
}

int run_invocation(const Invocation& invocation) {
  const OutputOptions output = invocation.output == nullptr ? OutputOptions() : *invocation.output;
  start_log(output.json ? LogStyle::Aside : invocation.log_style, output.colour);
  const auto code = invocation.run();
  if (code) return *code;
  const Report report = Report::refusal(code.error());
  log_problems(report);
  if (output.json) print(report_json(report));
  return report.exit_code();
}

int run_program(const std::filesystem::path& path, Strings words) {
  // kubectl runs a program of this name for `kubectl nodesmith`.
  const bool is_plugin = path.filename() == "kubectl-nodesmith";
  if (is_plugin && (words.empty() || !is_among(words.front(), {"pool", "--version", cat(completion_request)})))
    words.insert(words.begin(), "pool");
  // The image stands in for Kruise's, in pods that give it no command.
  if (words.empty() && secure_getenv("ENVD_DIR") != nullptr) words = {"sidecar"};
  const CliProgram program{.name = is_plugin ? "kubectl nodesmith" : "nodesmith",
                           .about = "Makes a Kubernetes node match its documents, or leaves it exactly as it was",
                           .version = "nodesmith " NODESMITH_VERSION,
                           .commands = command_table,
                           .declare = declare_program};
  const auto parsed = parse_command_line(program, words);
  const auto* invocation = std::get_if<Invocation>(&parsed);
  return invocation == nullptr ? *std::get_if<int>(&parsed) : run_invocation(*invocation);
}

}  // namespace
}  // namespace nodesmith

int main(int count, char** words) {
  // A reader that goes away, such as `head` or a dying container runtime, must not cut a change short.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  if (count < 1) return nodesmith::about(nodesmith::Reason::Usage).exit_code;
  return nodesmith::run_program(words[0], nodesmith::Strings(words + 1, words + count));
}
