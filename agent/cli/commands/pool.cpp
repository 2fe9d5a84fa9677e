// `nodesmith pool`, and the options of its subcommands.
#include "agent/cli/commands/commands.h"
#include "agent/cli/commands/pool_cluster.h"
#include "agent/cli/commands/pool_control.h"
#include "agent/cli/commands/pool_diff.h"
#include "agent/cli/commands/pool_history.h"
#include "agent/cli/commands/pool_settings.h"
#include "agent/cli/commands/pool_status.h"
#include "agent/cli/options.h"

namespace nodesmith {
namespace {

/// As with kubectl, the cluster's address may stand before the subcommand or after it, so both fill the same options.
using SharedKubeOptions = std::shared_ptr<KubeOptions>;

template <class Options>
struct InCluster {
  SharedKubeOptions kube;
  Options own;
};

/// Gives a line on what it has done.
using PoolAction = std::function<Result<std::string>(KubeClient&, const Json& profile)>;

struct PoolControlOptions {
  SharedKubeOptions kube;
  std::string pool;
  PoolAction act;
  std::string to_revision;
  Strings nodes;
};

template <class Options, Result<int> (*run)(KubeClient&, const Options&)>
Options& runs_in_cluster(CliCommand& command, const SharedKubeOptions& kube) {
  auto& options = command.runs(+[](const InCluster<Options>& given) -> Result<int> {
    KubeClient client = TRY(KubeClient::open(*given.kube));
    return run(client, given.own);
  });
  options.kube = kube;
  add_kube(command, *kube);
  return options.own;
}

Result<int> control_pool(const PoolControlOptions& options) {
  KubeClient client = TRY(KubeClient::open(*options.kube));
  const Json profile = TRY(get_profile(client, options.pool));
  log_step(TRY(options.act(client, profile)));
  return 0;
}

CliOption add_pool_name(CliCommand& to, std::string& name) {
  return to.option("NAME", "", name, "The pool, which has the name of its NodeProfile").check(complaint_about_name);
}

void declare_pool_status(CliCommand& command, const SharedKubeOptions& kube) {
  auto& status = runs_in_cluster<PoolStatusOptions, pool_status>(command, kube);
  add_pool_name(command, status.pool);
  add_output(command, status.output);
  command.flag("-w,--watch", status.watch,
               "Follow until its documents are in effect (exit 0), or it is halted, invalid or pinned (exit 1)");
  add_documents(command, status.paths);
  command.require([&] { return status.paths.empty() || status.watch; }, "--filename needs --watch");
  add_duration(command, "--timeout", status.timeout, 0s, "How long to follow it; 0s is for ever").needs("--watch");
  command.example("List the pools", "");
  command.example("Follow the rollout of the pool arm for up to an hour", "arm --watch --timeout 1h");
}

void add_patience(CliCommand& to, Duration& timeout) {
  add_duration(to, "--timeout", timeout, 1s, "How long to wait for one more node to answer");
}

void declare_pool_diff(CliCommand& command, const SharedKubeOptions& kube) {
  auto& options = runs_in_cluster<PoolDiffOptions, pool_diff>(command, kube);
  add_documents(command, options.paths).required();
  add_output(command, options.output, &options.markdown);
  command.flag("--exit-code", options.exit_code, "Exit with 3 if a node would change, or that cannot be ruled out");
  command.flag("--untrusted", options.untrusted,
               "Run nothing new and show nothing private, as for someone who may not edit profiles");
  add_patience(command, options.timeout);
  command.example("Before helm upgrade: see what each node would do", "-f values.yaml");
  command.example("The same, as a comment for a pull request", "-f values.yaml -o markdown");
}

void declare_pool_settings(CliCommand& command, const SharedKubeOptions& kube) {
  auto& options = runs_in_cluster<PoolSettingsOptions, pool_settings>(command, kube);
  command.option(
      "NAME_AND_KEYS", "", options.words,
      "A pool, or else all; then keys such as sysctl or containerd.sandboxImage, or any field of the kubelet's");
  add_output(command, options.output);
  command.flag("--exit-code", options.exit_code, "Exit with 3 if a setting is overridden, or a node does not answer");
  add_patience(command, options.timeout);
  command.example("Show the maxPods that the kubelets of the pool arm run with", "arm maxPods");
  command.example("Show the sysctls that any pool sets", "sysctl");
}

void declare_pool_history(CliCommand& command, const SharedKubeOptions& kube) {
  auto& options = runs_in_cluster<PoolHistoryOptions, pool_history>(command, kube);
  add_pool_name(command, options.pool).required();
  add_output(command, options.output);
  command.option("--diff", "REVISION", options.compared, "Compare the documents of two revisions instead");
  command.require([&] { return options.compared.empty() || options.compared.size() == 2; },
                  "--diff takes two revisions");
  command
      .option("-n,--namespace", "NAME", options.name_space, "The namespace of the revisions. Default: the controller's")
      .check(complaint_about_name)
      .needs("--diff");
  command.example("List the revisions of the pool arm", "arm");
  command.example("Compare two of them", "arm --diff 3f2a9c1d07be b8ed1e1fce95");
}

PoolControlOptions& declare_pool_control(CliCommand& command, const SharedKubeOptions& kube) {
  auto& options = command.runs(control_pool);
  options.kube = kube;
  add_pool_name(command, options.pool).required();
  add_kube(command, *kube);
  return options;
}

void declare_pool_action(CliCommand& command, const SharedKubeOptions& kube, const PoolAction& act,
                         const std::string& example) {
  declare_pool_control(command, kube).act = act;
  command.example(example, "arm");
}

void declare_pool_undo(CliCommand& command, const SharedKubeOptions& kube) {
  auto& options = declare_pool_control(command, kube);
  options.act = [&](KubeClient& client, const Json& profile) {
    return undo_pool(client, profile, options.to_revision);
  };
  command.option("--to", "REVISION|latest", options.to_revision,
                 "The revision to pin it to. With latest, follow the documents again");
  command.example("Take the pool arm back to its last proven revision", "arm");
  command.example("Let it follow its documents again", "arm --to latest");
}

void declare_pool_repair(CliCommand& command, const SharedKubeOptions& kube) {
  auto& options = declare_pool_control(command, kube);
  options.act = [&](KubeClient& client, const Json& profile) { return repair_pool(client, profile, options.nodes); };
  command.option("NODE", "", options.nodes, "The nodes to repair. Default: all of the pool's")
      .check(complaint_about_name);
  command.example("Repair two nodes of the pool arm", "arm node-1 node-2");
}

}  // namespace

void declare_pool(CliCommand& command) {
  const auto kube = std::make_shared<KubeOptions>();
  add_kube(command, *kube);
  declare_pool_status(command.subcommand("status", "List the pools, or show how the nodes of one stand"), kube);
  declare_pool_diff(command.subcommand("diff", "Show what documents would do to the live pools. Changes nothing"),
                    kube);
  declare_pool_settings(command.subcommand("settings", "Show wanted and effective values across the nodes"), kube);
  declare_pool_history(command.subcommand("history", "Show the revisions: when, by whom, and how they ended"), kube);
  declare_pool_action(command.subcommand("pause", "Pause a rollout: no further node begins"), kube, pause_pool,
                      "Hold the rollout of the pool arm");
  declare_pool_action(command.subcommand("resume", "Resume a paused rollout"), kube, resume_pool,
                      "Let the rollout of the pool arm go on");
  declare_pool_action(command.subcommand("retry", "Try a halted revision again"), kube, retry_pool,
                      "Try again, once the cause of the failure is gone");
  declare_pool_repair(command.subcommand("repair", "Repair drift once, at the pace of a rollout"), kube);
  declare_pool_undo(command.subcommand("undo", "Pin the pool to the last proven revision before this one"), kube);
  command.example("List the pools of another cluster", "--context staging status");
}

}  // namespace nodesmith
