#include "agent/cli/arguments.h"

#include <filesystem>
#include <functional>

#include "agent/cli/cluster_arguments.h"
#include "agent/cli/completion.h"
#include "agent/cli/options.h"
#include "agent/cli/output/text.h"
#include "base/architecture.h"

namespace nodesmith {
namespace {

/// kubectl runs a program of this name for `kubectl nodesmith`.
constexpr std::string_view plugin_name = "kubectl-nodesmith";

class Parser {
 public:
  Parser() {
    arguments_.colour = colour_by_default();
    app_.set_version_flag("--version", "nodesmith " NODESMITH_VERSION);
    app_.require_subcommand(0, 1);
  }

  std::variant<Arguments, int> parse(const std::filesystem::path& program, Strings words) {
    if (!words.empty() && words.front() == completion_request) {
      add_commands("");
      print(completions(app_, Strings(words.begin() + 1, words.end())));
      return 0;
    }
    if (program.filename() == plugin_name) {
      app_.name("kubectl nodesmith");
      if (words.empty() || !is_among(words.front(), {"pool", "--version"})) words.insert(words.begin(), "pool");
    }
    // The image stands in for Kruise's, in pods that give it no command.
    if (words.empty() && secure_getenv("ENVD_DIR") != nullptr) words = {"sidecar"};
    add_commands(words.empty() ? "" : words.front());
    try {
      if (!words.empty()) require_known(app_, words[0]);
      if (words.size() > 1 && words[0] == "pool") require_known(*app_.get_subcommand("pool"), words[1]);
      app_.parse(Strings(words.rbegin(), words.rend()));  // CLI11 takes them from the back.
      if (app_.get_subcommands().empty()) throw CLI::RequiredError("A command");
      finish(*app_.get_subcommands().front());
    } catch (const CLI::ParseError& error) {
      return app_.exit(error) == 0 ? 0 : about(Reason::Usage).exit_code;
    }
    return arguments_;
  }

 private:
  /// To set up the options of all would take a tenth of a short run, so only `chosen` gets its own, if it is here.
  void add_commands(const std::string& chosen) {
    struct Entry {
      const char* name;
      const char* about;
      std::function<void(CLI::App&)> add_options;
    };
    const auto own = [this](void (Parser::*add)(CLI::App&)) { return std::bind_front(add, this); };
    const std::vector<Entry> commands = {
        {"validate", "Check documents. Needs no node, and runs nothing", [&](auto& to) { reporting(documents(to)); }},
        {"plan", "Show what apply would do. Writes nothing",
         [&](auto& to) { exit_code(planning(reporting(documents(to))), "there are changes"); }},
        {"apply", "Make the node match the documents", [&](auto& to) { changing(planning(reporting(documents(to)))); }},
        {"status", "Show what is applied, and any drift", own(&Parser::add_status)},
        {"history", "Show the recent changes, with those that failed", [&](auto& to) { target(reporting(to)); }},
        {"rollback", "Go back to the revision before", own(&Parser::add_rollback)},
        {"remove", "Put back what was there before nodesmith", own(&Parser::add_remove)},
        {"recover", "Undo a change that was left unfinished", [&](auto& to) { locking(target(reporting(to))); }},
        {"agent", "Apply, then follow the documents and watch for drift", own(&Parser::add_agent)},
        {"doctor", "Say why this node cannot run Kata, Cube or GPU pods", own(&Parser::add_doctor)},
        {"lint", "Check workloads against the rules of GPU, Cube and sandbox pools",
         [&](auto& to) { reporting(documents(to)); }},
        {"sidecar", "Put envd in $ENVD_DIR for a sandbox, and wait. With ENVD_DIR set, this is the default",
         [](auto&) {}},
        {"ready", "Exit with 0 if the agent's --ready-file exists",
         [&](auto& to) { to.add_option("FILE", arguments_.ready_file)->required(); }},
        {"explain", "Print the fields of a kind of document, or the reason codes", own(&Parser::add_explain)}};
    const bool all = std::ranges::none_of(commands, [&](const Entry& one) { return one.name == chosen; });
    for (const auto& [name, about, add_options] : commands) {
      if (all || name == chosen) add_options(*app_.add_subcommand(name, about));
    }
    if (all) add_cluster_commands(app_, arguments_);
  }

  CLI::App& documents(CLI::App& to) {
    add_documents(to, arguments_.paths).required();
    return to;
  }

  CLI::App& reporting(CLI::App& to) {
    add_reporting(to, arguments_);
    return to;
  }

  CLI::App& target(CLI::App& to) {
    auto* host = to.add_flag("--host", arguments_.host, "The node whose PID 1 is visible");
    to.add_option("--root", arguments_.root, "A folder that stands for a node's file system")
        ->type_name("DIR")
        ->excludes(host);
    return to;
  }

  CLI::App& planning(CLI::App& to) {
    Request& request = arguments_.request;
    target(to).add_flag("--force", request.force, "Go on where preflight refuses. The undo still guards the node");
    add_choice(
        to, "--on-expr-failure", {"keep", "fail"},
        [&](std::size_t index) { request.on_expression_failure = static_cast<OnFailure>(index); },
        "Overrides the profile's expressions.onFailure");
    const auto read_version = [this](const std::string& given) {
      arguments_.containerd_version = Version::find_in(given);
      if (!arguments_.containerd_version)
        throw CLI::ValidationError("--containerd-version", "expected a version such as 2.1");
    };
    to.add_option_function<std::string>("--containerd-version", read_version,
                                        "The containerd that the folder's node will run")
        ->type_name("VERSION")
        ->needs("--root");
    add_architecture(to);
    return to;
  }

  void add_architecture(CLI::App& to) {
    const auto read = [this](const std::string& given) {
      arguments_.architecture = architecture_named(given).value_or("");
      if (arguments_.architecture.empty())
        throw CLI::ValidationError("--arch", cat('"', given, "\" is not one of ", join(known_architectures(), ", ")));
    };
    to.add_option_function<std::string>("--arch", read, "That of the folder's node. Default: this machine's")
        ->type_name("ARCH")
        ->needs("--root");
  }

  CLI::App& changing(CLI::App& to) {
    Timing& timing = arguments_.request.timing;
    add_duration(to, "--step-timeout", timing.step, 1s, "For each restart, and for each service to turn healthy");
    add_duration(to, "--settle", timing.settle, 0s, "How long a restarted service must stay healthy");
    to.add_flag("--reboot", arguments_.request.reboot, "Reboot afterwards if a script has asked for it. Drains nothing")
        ->excludes("--root");
    if (to.get_name() != "agent") locking(to);
    return to;
  }

  void locking(CLI::App& to) {
    add_duration(to, "--lock-timeout", arguments_.request.timing.lock, 0s, "How long to wait for another change");
  }

  void exit_code(CLI::App& to, const std::string& when) {
    to.add_flag("--exit-code", arguments_.exit_code, "Exit with 3 if " + when);
  }

  CLI::App& taking_back(CLI::App& to) {
    changing(planning(reporting(to))).add_flag("--dry-run", arguments_.dry_run, "Only show the plan");
    return to;
  }

  void add_status(CLI::App& status) {
    add_architecture(target(reporting(status)));
    exit_code(status, "there is drift, or an unfinished change");
  }

  void add_explain(CLI::App& explain) {
    explain
        .add_option("TOPIC", arguments_.topic, "NodeProfile, KubeletConfig (kct), ContainerdConfig (cct) or reasons")
        ->required();
  }

  void add_rollback(CLI::App& rollback) {
    taking_back(rollback).add_option("OWNER", arguments_.request.names,
                                     "Default: those whose revisions were applied last");
  }

  void add_remove(CLI::App& remove) {
    taking_back(remove);
    auto* owners = remove.add_option("OWNER", arguments_.request.names, "As status lists them");
    remove.add_flag("--all", arguments_.request.all, "Every owner, and then the ledger and the guard")
        ->excludes(owners);
  }

  void add_agent(CLI::App& agent) {
    changing(planning(agent));
    add_documents(agent, arguments_.paths);
    add_choice(
        agent, "--drift", {"report", "repair"},
        [this](std::size_t index) { arguments_.request.drift = static_cast<DriftPolicy>(index); },
        "Overrides the profile's drift");
    agent.add_option("--ready-file", arguments_.ready_file, "Exists while the documents' revisions are applied")
        ->type_name("FILE");
    add_duration(agent, "--resync", arguments_.resync, 1s, "Between full checks");
    add_pool_membership(agent, arguments_);
  }

  void add_doctor(CLI::App& doctor) {
    target(reporting(doctor));
    add_documents(doctor, arguments_.paths);
    add_architecture(doctor);
    doctor.add_option("--kubeconfig", arguments_.kube.kubeconfig, "Default: on a running node, the kubelet's")
        ->type_name("FILE");
    doctor.add_option("--node", arguments_.node, "The Node's name. Default: the kubelet's")->type_name("NAME");
  }

  void finish(const CLI::App& chosen) {
    Request& request = arguments_.request;
    arguments_.command = chosen.get_name();
    if (chosen.get_option_no_throw("--host") != nullptr && !arguments_.host && arguments_.root.empty()) {
      throw CLI::RequiredError("A target, --host or --root DIR,");
    }
    if (arguments_.command == "rollback") request.action = Action::Rollback;
    if (arguments_.command == "remove") request.action = Action::Remove;
    if (request.action == Action::Remove && !request.all && request.names.empty())
      throw CLI::RequiredError("An OWNER, or --all,");
    if (arguments_.command == "agent" && is_among("-", arguments_.paths))
      throw CLI::ValidationError("-f", "the agent cannot follow standard input");
    if (arguments_.command == "agent" && arguments_.paths.empty() && !arguments_.revert)
      throw CLI::RequiredError("--filename");
  }

  CLI::App app_{"Makes a Kubernetes node match its documents, or leaves it exactly as it was.", "nodesmith"};
  Arguments arguments_;
};

}  // namespace

std::variant<Arguments, int> parse_arguments(int count, char** words) {
  if (count < 1) return about(Reason::Usage).exit_code;
  return Parser().parse(words[0], Strings(words + 1, words + count));
}

}  // namespace nodesmith
