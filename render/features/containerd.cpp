// A ContainerdConfig: the drop-in of containerd's unit and config.toml.
#include "render/features/config_draft.h"
#include "render/features/features.h"
#include "render/features/registries.h"
#include "render/features/units.h"

namespace nodesmith {

Status containerd_unit_feature(const Spec& spec, const Workbench& bench) {
  if (!spec.containerd) return {};
  const auto& [place, script, service, main, registry] = *spec.containerd;
  if (service || main || registry) TRY(refuse_if_bundled(bench.facts, "containerd"));

  if (!service) return {};
  const std::string& unit = bench.facts.containerd_unit;
  return declare_unit_settings(bench, unit, cat(unit_folder, '/', unit, ".d/10-override.conf"), *service,
                               {{"Unit", "StartLimitIntervalSec", "10s"},
                                {"Unit", "StartLimitBurst", "5"},
                                {"Service", "Slice", "system.slice"},
                                {"Service", "KillMode", "process"},
                                {"Service", "Restart", "always"},
                                {"Service", "RestartSec", "5s"},
                                {"Service", "TimeoutStopSec", "90s"}});
}

Status containerd_config_feature(const Spec& spec, const Workbench& bench) {
  if (!spec.containerd || (!spec.containerd->main && !spec.containerd->registry)) return {};
  const MainSpec main = spec.containerd->main.value_or(MainSpec());
  ConfigDraft draft = TRY(ConfigDraft::open(bench, main));

  const auto set = [&](const ConfigKey& key, const std::string& value) {
    return value.empty() ? Status() : draft.set(key, toml_string(value));
  };
  TRY(set(config_key::fixed({"root"}), main.root));
  TRY(set(config_key::fixed({"state"}), main.state));
  TRY(set(config_key::sandbox_image, main.sandbox_image));
  TRY(set(config_key::metrics_address, main.metrics_address));
  for (const auto& [flag, value] : {std::pair{"root", main.root}, {"state", main.state}}) {
    if (value.empty() || draft.setup().service.flag({flag}).value_or(value) == value) continue;
    bench.warn(Reason::NotRead, main.place, cat("containerd's command has --", flag, ", which wins over this setting"));
  }

  RegistriesSpec registries = spec.containerd->registry.value_or(RegistriesSpec());
  if (registries.config_path.empty()) registries.config_path = main.config_path;
  if (registries.config_path.empty()) registries.config_path = draft.default_config_path();
  TRY(declare_registries(std::move(registries), draft, bench));
  return draft.finish();
}

}  // namespace nodesmith
