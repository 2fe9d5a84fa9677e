// A KubeletConfig: the kubelet's unit, its config file, and further files.
#include <algorithm>

#include "render/features/features.h"
#include "render/features/units.h"
#include "render/node/kubelet_setup.h"

namespace nodesmith {
namespace {

std::string with_suffix(const std::string& name) { return name.ends_with(".service") ? name : name + ".service"; }

/// A number, or a name from the node's own `database`.
Result<std::uint32_t> account_id(const NodeFiles& node, const std::string& name, const std::string& database,
                                 const std::string& place) {
  if (const auto number = parse_integer(name); number && *number >= 0 && *number < UINT32_MAX) return *number;
  for (const auto& line : split(TRY(node.read(database)).value_or("root:x:0"), '\n')) {
    const Strings columns = split(line, ':');
    if (const auto id = columns.size() > 2 && columns[0] == name ? parse_integer(columns[2]) : std::nullopt) return *id;
  }
  return fail(Reason::UnknownAccount, place, cat('"', name, "\" is not in the node's ", database));
}

Status declare_file(const FileSpec& spec, const Workbench& bench) {
  WholeFile file{.path = spec.path,
                 .content = spec.content,
                 .effects = {.restart = {bench.facts.kubelet_unit}},
                 .mode = spec.mode};
  file.effects.reload = contains(spec.path, "/systemd/system/");
  file.free_form = true;
  if (!spec.owner.empty()) {
    const Strings names = split(spec.owner, ':');
    file.uid = TRY(account_id(bench.node, names[0], "/etc/passwd", spec.place));
    if (names.size() > 1) file.gid = TRY(account_id(bench.node, names[1], "/etc/group", spec.place));
  }
  return bench.declare(std::move(file));
}

}  // namespace

std::optional<std::string> declared_kubelet_unit(const std::vector<Spec>& specs) {
  for (const auto& spec : specs) {
    if (spec.kubelet && spec.kubelet->service && !spec.kubelet->service->name.empty())
      return with_suffix(spec.kubelet->service->name);
  }
  return std::nullopt;
}

Status kubelet_unit_feature(const Spec& spec, const Workbench& bench) {
  if (!spec.kubelet) return {};
  TRY(refuse_if_bundled(bench.facts, "kubelet"));
  for (const auto& file : spec.kubelet->files) TRY(declare_file(file, bench));

  const auto& service = spec.kubelet->service;
  if (!service || !service->enabled || service->settings.empty()) return {};
  const std::string& unit = bench.facts.kubelet_unit;
  if (!service->name.empty() && with_suffix(service->name) != unit) {
    return fail(Reason::UnitMismatch, service->place,
                cat("the kubelet runs in ", unit, ", so ", with_suffix(service->name), " would start a second one"),
                "drop serviceName");
  }
  // Without a command there is no unit to write, only settings to add to the node's own.
  if (std::ranges::find(service->settings, "ExecStart", &UnitSetting::key) == service->settings.end()) {
    return declare_unit_settings(bench, unit, last_drop_in(unit), *service, {});
  }
  return declare_unit_settings(bench, unit, path_under(unit_folder, unit), *service,
                               {{"Unit", "Description", "Kubernetes kubelet"},
                                {"Unit", "After", bench.facts.containerd_unit},
                                {"Unit", "StartLimitIntervalSec", "0"},
                                {"Service", "Restart", "always"},
                                {"Service", "RestartSec", "10"},
                                {"Install", "WantedBy", "multi-user.target"}});
}

Status kubelet_config_feature(const Spec& spec, const Workbench& bench) {
  if (!spec.kubelet || !spec.kubelet->config) return {};
  const KubeletSetup kubelet = TRY(load_kubelet(bench.facts));
  if (!kubelet.service.command.empty() && !kubelet.service.flag({"config"})) {
    bench.warn(Reason::NotRead, kubelet.config_path,
               "the kubelet's command has no --config, so it will not read this file",
               "add the flag in kubeletService.service.execStart");
  }
  return bench.declare({kubelet.config_path, *spec.kubelet->config, {.restart = {bench.facts.kubelet_unit}}});
}

}  // namespace nodesmith
