#include "agent/cli/options.h"

#include <unistd.h>

#include <algorithm>

#include "agent/cli/api_address.h"
#include "agent/kube/discovery.h"
#include "base/architecture.h"
#include "hostexec/processes.h"

namespace nodesmith {
namespace {

std::string not_one_of(const std::string& given, const Strings& words) {
  return cat('"', given, "\" is not one of ", join(words, ", "));
}

}  // namespace

bool colour_by_default() { return isatty(STDOUT_FILENO) != 0 && own_variable("NO_COLOR").empty(); }

Result<Node> TargetOptions::open() const {
  Node node = TRY(host ? Node::open_host() : Node::open_folder(root));
  node.containerd_version = containerd_version;
  node.architecture = architecture;
  node.release = NODESMITH_VERSION;
  node.credentials = [file = kubeconfig, name = context] { return given_credentials(file, name); };
  // A file that was named and cannot be used must not pass for none.
  if (host && !kubeconfig.empty()) TRY(node.credentials());
  return node;
}

Result<Node> TargetOptions::open_to_change() const {
  Node node = TRY(open());
  if (node.live()) log_to_journal_too(TRY(node.root.outside(journal_socket)));
  return node;
}

CliOption add_choice(CliCommand& to, const std::string& name, const Strings& words,
                     const std::function<void(std::size_t)>& take, const std::string& about) {
  const auto read = [words, take](const std::string& given) {
    const auto found = std::ranges::find(words, lower(given));
    if (found == words.end()) return not_one_of(given, words);
    take(static_cast<std::size_t>(found - words.begin()));
    return std::string();
  };
  return to.option(name, join(words, "|"), read, about);
}

CliOption add_duration(CliCommand& to, const std::string& name, Duration& duration, Duration least,
                       const std::string& about) {
  const auto read = [least, &duration](const std::string& given) {
    duration = parse_duration(given).value_or(-1ms);
    return duration >= least ? "" : cat("expected a duration such as 30s or 5m, of at least ", duration_text(least));
  };
  return to.option(name, "DURATION", read, cat(about, ". Default: ", duration_text(duration)));
}

std::string complaint_about_name(const std::string& name) {
  if (is_word(name, ".-") && name == lower(name) && !name.starts_with('.')) return "";
  return cat('"', name, "\" is not a Kubernetes name");
}

CliOption add_documents(CliCommand& to, Strings& paths) {
  return to.option("-f,--filename", "PATH", paths,
                   "A file of documents or of the chart's values, a *.sh script, a folder, or -");
}

void add_output(CliCommand& to, OutputOptions& output, bool* markdown) {
  to.prints_as(output);
  const auto take = [&output, markdown](std::size_t index) {
    output.json = index == 1;
    if (markdown != nullptr) *markdown = index == 2;
  };
  add_choice(to, "-o,--output", markdown == nullptr ? Strings{"text", "json"} : Strings{"text", "json", "markdown"},
             take, "The report's form. Default: text");
  add_choice(
      to, "--color", {"never", "always", "auto"},
      [&](std::size_t index) { output.colour = index == 2 ? colour_by_default() : index == 1; },
      "When to use colours. Default: auto");
}

void add_target(CliCommand& to, TargetOptions& target) {
  to.flag("--host", target.host,
          "Work on this node, from a root shell or a privileged hostPID pod. This or --root is required");
  to.option("--root", "DIR", target.root, "Work on a folder that stands for a node's file system").excludes("--host");
  to.require([&] { return target.host || !target.root.empty(); }, "A target, --host or --root DIR, is required");
}

void add_architecture(CliCommand& to, TargetOptions& target) {
  const auto read = [&](const std::string& given) {
    target.architecture = architecture_named(given).value_or("");
    return target.architecture.empty() ? not_one_of(given, known_architectures()) : "";
  };
  to.option("--arch", "ARCH", read, "The architecture of the folder's node, such as arm64. Default: this machine's")
      .needs("--root");
}

void add_planning(CliCommand& to, TargetOptions& target, Request& request) {
  add_target(to, target);
  to.flag("--force", request.force,
          "Go on where the checks before a change refuse it. A change that fails is still undone");
  add_choice(
      to, "--on-expr-failure", {"keep", "fail"},
      [&](std::size_t index) { request.on_expression_failure = static_cast<OnFailure>(index); },
      "What to do if an expression fails, whatever the profile's expressions.onFailure says");
  add_folder_facts(to, target);
}

void add_read_back(CliCommand& to, TargetOptions& target) {
  to.option("--kubeconfig", "FILE", target.kubeconfig,
            "Credentials for the kubelet's /configz. Default: $KUBECONFIG, or the pod's service account")
      .needs("--host");
}

void add_folder_facts(CliCommand& to, TargetOptions& target) {
  const auto read_version = [&](const std::string& given) {
    target.containerd_version = Version::find_in(given);
    return target.containerd_version ? "" : "expected a version such as 2.1";
  };
  to.option("--containerd-version", "VERSION", read_version,
            "The release of containerd that the folder's node will run")
      .needs("--root");
  add_architecture(to, target);
}

void add_changing(CliCommand& to, Request& request) {
  add_duration(to, "--step-timeout", request.timing.step, 1s,
               "The time allowed for each restart, and for each service to turn healthy");
  add_duration(to, "--settle", request.timing.settle, 0s, "How long a restarted service must stay healthy");
  to.flag("--reboot", request.reboot, "Reboot afterwards if a script or kernelArgs needs it. Drains nothing")
      .excludes("--root");
}

void add_kube(CliCommand& to, KubeOptions& kube, const std::string& needed) {
  for (CliOption option :
       {to.option("--kubeconfig", "FILE", kube.kubeconfig,
                  "How to reach the cluster. Default: $KUBECONFIG, the pod's service account, or ~/.kube/config"),
        to.option("--context", "NAME", kube.context, "The kubeconfig's context. Default: its current one"),
        to.option("--api-server", "URL", kube.server, "The API server's address, in place of the usual one")}) {
    if (!needed.empty()) option.needs(needed);
  }
}

void add_fallback_address(CliCommand& to, KubeOptions& kube) {
  const auto read = [&](const std::string& file) {
    if (!file.empty()) kube.fallback = [file] { return noted_api_address(file); };
    return "";
  };
  to.option("--fallback-address", "FILE", read,
            "What api-address has written, for when the usual address does not answer");
}

void add_installation(CliCommand& to, Installation& installation, const std::string& default_namespace_text) {
  to.option("--image", "IMAGE", installation.image, "The agents' image");
  to.option("-n,--namespace", "NAME", installation.name_space,
            "The namespace of the revisions and the DaemonSets. Default: " + default_namespace_text)
      .check(complaint_about_name);
  to.option("--service-account", "NAME", installation.service_account,
            "The agents of a pool get the account NAME-POOL. Default: " + installation.service_account)
      .check(complaint_about_name);
  const auto read_settings = [&](const std::string& given) {
    installation.agent = json_from(given);
    return installation.agent.is_object() ? "" : "expected a JSON object";
  };
  to.option(
      "--agent-settings", "JSON", read_settings,
      "For the agents' pods, any of imagePullPolicy, imagePullSecrets, priorityClassName, resources, env and args");
}

}  // namespace nodesmith
