// A ContainerdConfig: the drop-in of containerd's unit, and config.toml, which also gets the runtimes' handlers.
#include "render/distributions/distributions.h"
#include "render/features/bke_defaults.h"
#include "render/features/config_draft.h"
#include "render/features/features.h"
#include "render/features/registries.h"
#include "render/features/units.h"

namespace nodesmith {

Status containerd_unit_feature(const Spec& spec, const RenderContext& context) {
  if (!spec.containerd) return {};
  const auto& service = spec.containerd->service;
  if (!service) return {};
  TRY(require_settable(context.facts, "containerd"));
  TRY(refuse_hosted_command(context.facts.distribution.containerd, *service, context));
  const std::string& unit = context.facts.containerd_unit;
  // Many nodes have a drop-in of this name already, which may hold their proxy. Ours then comes right after it.
  std::string path = drop_in_path(unit, "10-override.conf");
  if (const auto text = TRY(context.node.read(path)); text && !text->starts_with(unit_notice))
    path = drop_in_path(unit, "10-override.nodesmith.conf");
  return declare_unit_settings(context, unit, path, TRY(without_bke_defaults(*service, context)),
                               {{"Unit", "StartLimitIntervalSec", "10s"},
                                {"Unit", "StartLimitBurst", "5"},
                                {"Service", "Slice", "system.slice"},
                                {"Service", "KillMode", "process"},
                                {"Service", "Restart", "always"},
                                {"Service", "RestartSec", "5s"},
                                {"Service", "TimeoutStopSec", "90s"}});
}

Status containerd_config_feature(const Spec& spec, const RenderContext& context,
                                 const std::function<Status(ConfigDraft&)>& add_handlers) {
  ContainerdSpec config = spec.containerd.value_or(ContainerdSpec());
  if (!config.main && !config.registry && !add_handlers) {
    claim_config_files(nullptr, context);
    return {};
  }
  TRY(require_settable(context.facts, "containerd"));
  ConfigDraft draft = TRY(ConfigDraft::open(context, config.main.value_or(MainSpec())));
  config = without_bke_defaults(std::move(config), draft, context);
  const MainSpec main = config.main.value_or(MainSpec());

  const auto set = [&](const ConfigKey& key, const std::string& value) {
    return value.empty() ? Status() : draft.set(key, toml_string(value));
  };
  TRY(set(config_key::fixed({"root"}), main.root));
  TRY(set(config_key::fixed({"state"}), main.state));
  TRY(set(config_key::sandbox_image, main.sandbox_image));
  TRY(set(config_key::metrics_address, main.metrics_address));

  RegistriesSpec registries = config.registry.value_or(RegistriesSpec());
  if (registries.config_path.empty()) registries.config_path = main.config_path;
  if (registries.config_path.empty()) registries.config_path = draft.default_config_path();
  TRY(declare_registries(std::move(registries), draft, context));
  draft.win_over_imports();
  if (add_handlers) TRY(add_handlers(draft));
  return draft.finish();
}

}  // namespace nodesmith
