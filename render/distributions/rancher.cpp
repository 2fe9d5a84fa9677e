#include "render/distributions/rancher.h"

#include <algorithm>

#include "render/distributions/rancher_options.h"
#include "render/node/service.h"

namespace nodesmith {
namespace {

using HostedWords = std::vector<Distribution::Word>;

constexpr std::string_view rancher_socket = "/run/k3s/containerd/containerd.sock";

/// RKE2's archive has the units of both roles, and k3s's installer can add a name of the user's choice.
std::string rancher_unit(const std::string& program, const Facts& facts) {
  for (const auto& daemon : facts.daemons) {
    if (daemon.unit.starts_with(program)) return daemon.unit;
  }
  Strings units;
  for (const auto folder : unit_search_path) {
    for (const auto& name : facts.files->list(folder).value_or(Strings())) {
      if (!name.starts_with(program) || !name.ends_with(".service")) continue;
      const Strings command = command_of(load_unit(*facts.files, name).value_or(Unit()).value("ExecStart"), {});
      if (is_among("server", command) || is_among("agent", command)) add_once(units, name);
    }
  }
  if (units.empty()) return "";
  return std::ranges::max(units, {}, [&](const std::string& unit) {
    return std::pair(facts.unit_runs && facts.unit_runs(unit),
                     facts.files->exists(cat(unit_folder, "/multi-user.target.wants/", unit)));
  });
}

/// What is known of the kubelet's command before its `kubelet-arg` options are read.
struct KubeletStart {
  std::string program;
  std::string unit;
  Strings words;
  bool has_drop_ins = false;

  /// An option takes the place of the distribution's own flag, unless its name ends in "+" or "-".
  Result<HostedWords> operator()(const NodeFiles& files) const {
    const RancherOptions options = TRY(RancherOptions::read(files, program, unit));
    Strings own = words;
    HostedWords given;
    for (const auto& [text, source] : options.all("kubelet-arg")) {
      const std::string argument = text.substr(std::min(text.find_first_not_of('-'), text.size()));
      const std::size_t equals = std::min(argument.find('='), argument.size());
      const std::string name = argument.substr(0, argument.substr(0, equals).find_last_not_of("+-") + 1);
      // It copies these into the folder.
      if (has_drop_ins && is_among(name, {"config", "config-dir"})) continue;
      const std::string flag = cat("--", name, '=');
      if (name.size() == equals) std::erase_if(own, [&](const std::string& word) { return word.starts_with(flag); });
      given.push_back({flag + (equals == argument.size() ? "true" : argument.substr(equals + 1)), source});
    }
    HostedWords all;
    all.reserve(own.size() + given.size());
    for (auto& word : own) all.push_back({std::move(word), options.unit_file});
    std::ranges::move(given, std::back_inserter(all));
    return all;
  }
};

/// Empty for the host's.
std::string rancher_node_name(const RancherOptions& options, const Facts& facts) {
  std::string name = options.last("node-name");
  if (const Daemon* kubelet = facts.running("kubelet"); name.empty() && kubelet != nullptr)
    return Service{.command = kubelet->command}.flag({"hostname-override"}).value_or("");
  if (options.last("with-node-id") != "true") return name;
  if (name.empty()) name = trim(text_on_node(facts, "/etc/hostname"));
  return cat(name, '-', trim(text_on_node(facts, "/etc/rancher/node/id")));
}

void describe_kubelet(const RancherProduct& product, const RancherOptions& options, const std::string& data,
                      const Facts& facts, Distribution& distribution) {
  const std::string drop_ins = data + "/agent/etc/kubelet.conf.d";
  const std::string own_program = options.command.empty() ? product.program : options.command.front();
  KubeletStart start{product.program,
                     distribution.kubelet.unit,
                     {product.embeds_kubelet ? own_program : cat(data, '/', product.programs, "/kubelet"),
                      cat("--kubeconfig=", data, "/agent/kubelet.kubeconfig")},
                     facts.files->exists(drop_ins)};
  if (const std::string name = rancher_node_name(options, facts); !name.empty())
    start.words.push_back("--hostname-override=" + name);
  // From 1.32 the rest are in the first drop-in.
  const Strings layout =
      start.has_drop_ins
          ? Strings{"--config-dir=" + drop_ins}
          : Strings{"--anonymous-auth=false",
                    "--authentication-token-webhook=true",
                    "--authorization-mode=Webhook",
                    "--read-only-port=0",
                    "--fail-swap-on=false",
                    "--eviction-hard=imagefs.available<5%,nodefs.available<5%",
                    "--eviction-minimum-reclaim=imagefs.available=10%,nodefs.available=10%",
                    cat("--container-runtime-endpoint=",
                        options.last("container-runtime-endpoint", options.last("docker") == "true"
                                                                       ? "/run/k3s/cri-dockerd/cri-dockerd.sock"
                                                                       : rancher_socket))};
  for (const auto& flags : {layout, product.kubelet_flags}) std::ranges::copy(flags, std::back_inserter(start.words));

  if (start.has_drop_ins) distribution.kubelet_drop_in = path_under(drop_ins, "zz-nodesmith.conf");
  distribution.kubelet.command = std::move(start);
  distribution.kubelet.is_embedded = product.embeds_kubelet;
  distribution.kubelet.drop_ins_need = cat(distribution.name, " 1.32 or later");
  if (!product.embeds_kubelet) distribution.kubelet.log = data + "/agent/logs/kubelet.log";
  for (const std::string& name :
       Strings{cat("00-", product.program, "-defaults.conf"), "10-cli-config.conf", "20-cli-config-dir"})
    distribution.generated.push_back(
        {.path = path_under(drop_ins, name), .instead = "set its keys with kubelet.patch"});
  distribution.kubelet_flag_file = [folder = options.config_path + ".d"](
                                       std::string_view flag, const std::string& member, const std::string& text) {
    return Distribution::File{
        cat(folder, "/zz-nodesmith-", flag, member.empty() ? "" : "-", replace_all(member, "/", "-"), ".yaml"),
        cat("# Managed by nodesmith.\nkubelet-arg+:\n  - ", json_string(cat(flag, member.empty() ? "=" : "+=", text)),
            '\n')};
  };
}

void describe_containerd(const RancherProduct& product, const RancherOptions& options, const std::string& data,
                         const Facts& facts, Distribution& distribution) {
  const std::string folder = data + "/agent/etc/containerd";
  HostedWords command;
  for (const std::string& word :
       Strings{cat(data, '/', product.programs, "/containerd"), "-c", folder + "/config.toml", "-a",
               cat(rancher_socket), "--state", folder_of(rancher_socket), "--root", data + "/agent/containerd"})
    command.push_back({word, options.unit_file});
  distribution.containerd = {
      .unit = distribution.kubelet.unit,
      .command = [command](const NodeFiles&) -> Result<HostedWords> { return command; },
      .log = data + "/agent/containerd/containerd.log",
      .drop_ins_need = cat(distribution.name, " 1.32 or later, in a release from March 2026 on")};
  distribution.generated.push_back(
      {.path = folder + "/config.toml", .instead = "set keys with a ContainerdConfig under main.mode: Merge"});

  const std::string registries =
      options.last("private-registry", cat("/etc/rancher/", product.program, "/registries.yaml"));
  const Yaml named = parse_first_yaml(text_on_node(facts, registries), registries).value_or(Yaml());
  for (const char* part : {"mirrors", "configs"}) {
    for (const auto& registry : named[part].items) {
      distribution.generated.push_back(
          {.path = cat(folder, "/certs.d/", registry.key == "*" ? "_default" : registry.key),
           .instead = cat("take ", registry.key, " out of ", registries, ", or out of the document")});
    }
  }
}

}  // namespace

bool runs_rancher(const RancherProduct& product, const Facts& facts) {
  const std::string& program = product.program;
  return is_in_charge(facts, program, cat("/var/lib/rancher/", program, "/agent")) ||
         (is_in_charge(facts, program, "/etc/rancher") && !rancher_unit(program, facts).empty());
}

Status describe_rancher(const RancherProduct& product, const Facts& facts, Distribution& distribution) {
  const std::string found = rancher_unit(product.program, facts);
  distribution.kubelet.unit = found.empty() ? product.program + "-agent.service" : found;
  const RancherOptions options = TRY(RancherOptions::read(*facts.files, product.program, distribution.kubelet.unit));
  std::string data = path_under("/", options.last("data-dir", "/var/lib/rancher/" + product.program));
  data.erase(data.find_last_not_of('/') + 1);
  distribution.embeds_api_server = product.embeds_kubelet && is_among("server", options.command);
  describe_kubelet(product, options, data, facts, distribution);
  if (options.last("container-runtime-endpoint").empty() && options.last("docker") != "true")
    describe_containerd(product, options, data, facts, distribution);
  return {};
}

}  // namespace nodesmith
