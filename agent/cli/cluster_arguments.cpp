#include "agent/cli/cluster_arguments.h"

namespace nodesmith {
namespace {

/// Names become parts of a request's path.
std::string complaint_about_name(const std::string& name) {
  if (is_word(name, ".-") && name == lower(name) && !name.starts_with('.')) return "";
  return cat('"', name, "\" is not a Kubernetes name");
}

template <class Into>
CLI::Option& add_name(CLI::App& to, const std::string& flag, Into& into, const std::string& about) {
  return *to.add_option(flag, into, about)->type_name("NAME")->check(complaint_about_name);
}

void add_kube(CLI::App& to, KubeOptions& kube) {
  to.add_option("--kubeconfig", kube.kubeconfig, "Default: $KUBECONFIG, the pod's service account, or ~/.kube/config")
      ->type_name("FILE");
  to.add_option("--context", kube.context, "Default: the kubeconfig's current one")->type_name("NAME");
  to.add_option("--api-server", kube.server, "In place of the address that those give")->type_name("URL");
}

void add_installation(CLI::App& to, Installation& installation, const std::string& default_namespace_text) {
  to.add_option("--image", installation.image, "The agents' image")->type_name("IMAGE");
  add_name(to, "-n,--namespace", installation.name_space,
           "For the revisions and the DaemonSets. Default: " + default_namespace_text);
  add_name(to, "--service-account", installation.service_account,
           "The agents'. Default: " + installation.service_account);
  const auto read_settings = [&installation](const std::string& given) {
    installation.agent = json_from(given);
    if (!installation.agent.is_object()) throw CLI::ValidationError("--agent-settings", "expected a JSON object");
  };
  to.add_option_function<std::string>(
        "--agent-settings", read_settings,
        "Any of imagePullPolicy, imagePullSecrets, priorityClassName, resources, env and args")
      ->type_name("JSON");
}

void add_manifests(CLI::App& app, Arguments& arguments) {
  CLI::App& to = *app.add_subcommand("manifests", "Print what the controller would create for the documents' profiles");
  add_documents(to, arguments.paths);
  add_installation(to, arguments.installation, arguments.installation.name_space);
  to.add_option("--api-server", arguments.installation.api_server,
                "For the agents. Default: the cluster's service address")
      ->type_name("URL");
  to.add_flag("--crds", arguments.crds, "Print the CustomResourceDefinitions instead")->excludes("--filename");
  add_choice(
      to, "-o,--output", {"yaml", "json"}, [&](std::size_t index) { arguments.json = index == 1; }, "Default: yaml");
  to.callback([&arguments] {
    if (arguments.crds) return;
    if (arguments.paths.empty()) throw CLI::RequiredError("-f PATH, or --crds,");
    if (arguments.installation.image.empty()) throw CLI::RequiredError("--image");
  });
}

void add_controller(CLI::App& app, Arguments& arguments) {
  CLI::App& to = *app.add_subcommand("controller", "Turn NodeProfiles into revisions, and pace their rollouts");
  add_installation(to, arguments.installation, "its own, or else nodesmith");
  add_name(to, "--input-namespace", arguments.input_namespaces,
           "One in which it may read ConfigMaps and Secrets. May be repeated");
  to.add_option("--metrics-address", arguments.metrics_address, "Default: " + arguments.metrics_address)
      ->type_name("[HOST]:PORT");
  add_kube(to, arguments.kube);
  to.callback([&to, &arguments] {
    if (arguments.installation.image.empty()) throw CLI::RequiredError("--image");
    if (to.count("--namespace") == 0) arguments.installation.name_space.clear();
    arguments.installation.api_server = arguments.kube.server;
  });
}

void add_pool(CLI::App& app, Arguments& arguments) {
  CLI::App& pool = *app.add_subcommand("pool", "Follow and steer rollouts. Also works as kubectl nodesmith");
  pool.require_subcommand(0, 1);
  // As with kubectl, these may stand before the command or after it.
  add_kube(pool, arguments.kube);
  const auto command = [&](const std::string& name, const std::string& about) -> CLI::App& {
    CLI::App& to = *pool.add_subcommand(name, about);
    add_name(to, "NAME", arguments.pool, "The NodeProfile").type_name("")->required(name != "status");
    add_kube(to, arguments.kube);
    return to;
  };
  CLI::App& status = command("status", "List the pools, or show how the nodes of one stand");
  add_reporting(status, arguments);
  status.add_flag("-w,--watch", arguments.watch,
                  "Follow until it is rolled out (exit 0), or halted or invalid (exit 1)");
  add_duration(status, "--timeout", arguments.timeout, 0s, "For --watch; 0s is for ever");
  status.get_option("--timeout")->needs("--watch");
  command("pause", "Let no further node begin");
  command("resume", "End a pause");
  command("retry", "Try a halted revision again");
  command("undo", "Pin the pool to the last revision that was rolled out")
      .add_option("--to", arguments.to_revision, "To this one instead. With latest, follow the documents again")
      ->type_name("REVISION|latest");
  pool.callback([&pool, &arguments] {
    if (pool.get_subcommands().empty()) throw CLI::RequiredError("One of status, pause, resume, retry and undo");
    arguments.pool_command = pool.get_subcommands().front()->get_name();
  });
}

}  // namespace

void add_cluster_commands(CLI::App& app, Arguments& arguments) {
  add_manifests(app, arguments);
  add_controller(app, arguments);
  add_pool(app, arguments);
}

void add_pool_membership(CLI::App& agent, Arguments& arguments) {
  CLI::Option& pool = add_name(agent, "--pool", arguments.pool, "Change the node only in a turn of this NodeProfile");
  pool.excludes("--reboot");
  pool.needs(&add_name(agent, "--node", arguments.node, "The Node on which it reports and gets its turns"));
  agent.add_flag("--revert", arguments.revert, "Remove the pool's profile from the node")->excludes("--filename");
  add_kube(agent, arguments.kube);
  for (const char* flag : {"--node", "--revert", "--kubeconfig", "--context", "--api-server"})
    agent.get_option(flag)->needs(&pool);
}

}  // namespace nodesmith
