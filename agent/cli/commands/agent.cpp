// `nodesmith agent`, and `ready`, which is its pod's probe.
#include <unistd.h>

#include "agent/cli/api_address.h"
#include "agent/cli/commands/commands.h"
#include "agent/cli/input.h"
#include "agent/cli/options.h"
#include "agent/cli/output/diff.h"
#include "agent/cli/output/text.h"
#include "agent/daemon/agent_loop.h"

namespace nodesmith {
namespace {

struct AgentCommandOptions {
  TargetOptions target;
  AgentOptions agent;
};

struct ReadyOptions {
  std::string file;
};

Result<int> start_agent(const AgentCommandOptions& options) {
  TargetOptions target = options.target;
  target.kubeconfig = options.agent.kube.kubeconfig;
  target.context = options.agent.kube.context;
  const Node node = TRY(target.open_to_change());
  AgentOptions agent = options.agent;
  agent.kube.fallback = [&node]() -> std::optional<ApiAddress> {
    const auto address = kubelet_api_address(node);
    return address ? std::optional(*address) : std::nullopt;
  };
  TRY(run_agent(node, agent,
                {load_input, [](const Plan& plan) { return plan_text(plan, false); },
                 [](const FileChange& change) { return unified_diff(change, false); }, log_outcome}));
  return 0;
}

Result<int> probe_ready_file(const ReadyOptions& options) { return access(options.file.c_str(), F_OK) == 0 ? 0 : 1; }

void add_pool_membership(CliCommand& to, AgentOptions& agent) {
  Membership& membership = agent.membership;
  CliOption pool = to.option("--pool", "NAME", membership.pool,
                             "Take this NodeProfile's revisions, in turns, as the controller says");
  to.option("--node", "NAME", membership.node, "The Node on which it reports and gets its turns")
      .check(complaint_about_name)
      .needs("--pool");
  pool.check(complaint_about_name).excludes("--reboot").excludes("--filename").needs("--node");
  to.option("-n,--namespace", "NAME", membership.name_space,
            "The namespace of the pool's revisions. Default: nodesmith")
      .check(complaint_about_name)
      .needs("--pool");
  add_kube(to, agent.kube, "--pool");
}

}  // namespace

void declare_agent(CliCommand& command) {
  auto& options = command.runs(start_agent, LogStyle::Daemon);
  AgentOptions& agent = options.agent;
  add_planning(command, options.target, agent.request);
  add_changing(command, agent.request);
  add_documents(command, agent.paths);
  add_choice(
      command, "--drift", {"report", "repair"},
      [&](std::size_t index) { agent.request.drift = static_cast<DriftPolicy>(index); },
      "What to do about drift, whatever the profile says");
  command.option("--ready-file", "FILE", agent.ready_file,
                 "A file that exists while the documents are applied, for a readiness probe");
  add_duration(command, "--resync", agent.resync, 1s, "The time between full checks");
  add_pool_membership(command, agent);
  command.require([&] { return !is_among("-", agent.paths); }, "-f: the agent cannot follow standard input");
  command.require([&] { return !agent.paths.empty() || !agent.membership.pool.empty(); }, "--filename is required");
  command.example("Keep this node matching a folder of documents and scripts", "-f profiles/ --host");
}

void declare_ready(CliCommand& command) {
  command.option("FILE", "TEXT", command.runs(probe_ready_file).file, "The agent's --ready-file").required();
  command.example("As the probe of an agent's pod", "/run/agent/ready");
}

}  // namespace nodesmith
