// A profile's units: their files, their links, and whether they run.
#include <algorithm>

#include "render/features/features.h"
#include "render/features/unit_settings.h"
#include "render/features/units.h"
#include "render/node/boot_graph.h"
#include "render/node/unit_links.h"

namespace nodesmith {
namespace {

/// One of the profile's units, once its files are declared.
struct HostUnit {
  const UnitSpec* spec;
  Unit unit;
  std::optional<bool> enabled;
  Strings old_links;  ///< What its `[Install]` section asked for without those files.
  Strings paths;      ///< Of those files.

  [[nodiscard]] bool is_off() const { return enabled == false || spec->masked == true; }
};
using HostUnits = std::vector<HostUnit>;

bool has_install_section(const std::string& content) {
  const UnitSettings settings = parse_unit(content);
  return std::ranges::find(settings, "Install", &UnitSetting::section) != settings.end();
}

/// What the profile says of a unit itself goes before what follows from another.
bool has_own_state(const HostUnits& all, const std::string& name) {
  return std::ranges::any_of(
      all, [&](const HostUnit& one) { return one.unit.name == name && (one.enabled || one.is_off()); });
}

void require_unit(const RenderContext& context, const Unit& unit, const std::string& place) {
  // A folder may be only a part of the node's file system.
  if (unit.file || !context.facts.live) return;
  context.resources.missing_prerequisites.push_back(
      {unit.masked ? Reason::UnitMasked : Reason::UnknownUnit, place,
       cat(unit.name, unit.masked ? " is masked" : " is not a unit on the node")});
}

/// The unit itself; or, for a template, those of `all` that are its instances.
Strings units_run_from(const std::string& name, const std::vector<UnitSpec>& all) {
  if (!UnitName(name).is_template()) return {name};
  Strings instances;
  for (const auto& other : all) {
    const UnitName parts(other.name);
    if (parts.is_instance() && parts.with_instance("") == name) instances.push_back(other.name);
  }
  return instances;
}

void declare_running(const RenderContext& context, const std::string& unit, bool runs) {
  if (!UnitName(unit).is_template())
    context.resources.settings.push_back({Setting::Kind::Unit, unit, runs ? Setting::on : Setting::off});
}

/// As for systemctl, a mask among the vendor's files is not ours to remove.
Result<Unit> unmask(const RenderContext& context, const UnitSpec& spec) {
  Unit unit = TRY(load_unit(context.node, spec.name));
  while (unit.masked && (unit.mask.starts_with("/etc/") || unit.mask.starts_with("/run/systemd/system"))) {
    // The content is about to take that one's place.
    if (!spec.content.empty() && unit.mask == path_under(unit_folder, spec.name)) return Unit{spec.name};
    TRY(declare_unit_link(context, unit.mask, ""));
    unit = TRY(load_unit(context.node, spec.name));
  }
  return unit;
}

Result<HostUnit> declare_unit_files(const UnitSpec& spec, const std::vector<UnitSpec>& all,
                                    const RenderContext& context) {
  const Strings run_from = units_run_from(spec.name, all);
  HostUnit host{.spec = &spec, .enabled = spec.enabled};
  // Listed instances take the place of a template's default one.
  if (!spec.enabled && has_install_section(spec.content) && (run_from.empty() || run_from[0] == spec.name))
    host.enabled = true;
  const Unit before = TRY(spec.masked == false ? unmask(context, spec) : load_unit(context.node, spec.name));
  if (before.masked && (host.enabled == true || !spec.content.empty() || spec.masked == false)) {
    return fail(
        Reason::UnitMasked, spec.name, "the unit is masked",
        spec.masked ? cat("remove ", before.mask) : cat("give it masked: false, or run systemctl unmask ", spec.name));
  }
  host.old_links = install_links(before).value_or(Strings());

  const Effects effects{.reload = true, .refresh = spec.content.empty() ? units_run_from(before.name, all) : run_from};
  const std::string path = path_under(unit_folder, spec.name);
  std::map<std::string, std::string> texts;
  if (!spec.content.empty()) texts[path] = spec.content;
  for (const auto& [name, text] : spec.drop_ins) texts[drop_in_path(spec.name, name)] = text;
  for (const auto& [place, text] : texts) {
    TRY(context.declare({place, text, effects}, true));
    host.paths.push_back(context.resources.files.back().path);
  }
  return host;
}

/// As `systemctl disable`, and so that no socket, timer or path starts it again.
Status switch_off(const RenderContext& context, const HostUnit& host, const HostUnits& all, BootGraph& boot) {
  std::vector<Unit> units = host.enabled == false ? TRY(with_also(context.node, host.unit)) : std::vector<Unit>();
  Strings stopped = boot.instances_of(host.unit.name);
  for (auto& trigger : boot.triggers_of(host.unit)) {
    stopped.push_back(trigger.name);
    units.push_back(std::move(trigger));
  }
  const auto is_spared = [&](const std::string& name) { return name != host.unit.name && has_own_state(all, name); };
  for (const auto& unit : units) {
    for (const auto& link : is_spared(unit.name) ? Strings() : TRY(present_links(context.node, unit))) {
      if (!is_spared(name_of(link))) TRY(declare_unit_link(context, link, ""));
    }
  }
  stopped.push_back(host.unit.name);
  for (const auto& name : stopped) {
    if (!is_spared(name)) declare_running(context, name, false);
  }
  if (host.spec->masked != true || (host.unit.masked && !host.unit.mask.starts_with("/run/"))) return {};
  return declare_unit_link(context, path_under(unit_folder, host.unit.name), "/dev/null");
}

/// As `systemctl enable`. The links that only its old `[Install]` section asked for go.
Status switch_on(const RenderContext& context, const HostUnit& host, const HostUnits& all) {
  for (const auto& unit : TRY(with_also(context.node, host.unit))) {
    if (unit.name == host.unit.name || !has_own_state(all, unit.name))
      TRY(declare_unit_links(context, unit, TRY(install_links(unit))));
  }
  const Strings wanted = TRY(install_links(host.unit));
  for (const auto& link : host.old_links == wanted ? Strings() : TRY(present_links(context.node, host.unit))) {
    if (is_among(link, host.old_links) && !is_among(link, wanted)) TRY(declare_unit_link(context, link, ""));
  }

  const std::string instance = default_instance(host.unit);
  if (UnitName(host.unit.name).is_template() && (instance.empty() || has_own_state(all, instance))) return {};
  const std::string& name = instance.empty() ? host.unit.name : instance;
  require_unit(context, host.unit, host.spec->place);
  if (host.unit.stays_active()) declare_running(context, name, true);
  for (auto& file : context.resources.files) {
    if (!host.unit.stays_active() && is_among(file.path, host.paths)) file.effects.add({.restart = {name}});
  }
  return {};
}

/// What runs now must run after a boot.
Status keep_on(const RenderContext& context, const Unit& unit, BootGraph& boot) {
  if (!unit.file || boot.starts(unit)) return {};
  const std::string message = "nothing would start it at boot";
  const std::string hint = "say what is to start it, under WantedBy= in its [Install] section";
  // A folder may lack the unit that its links are for.
  if (!context.facts.live && !TRY(install_links(unit)).empty()) {
    context.warn(Reason::NotRead, unit.name, message, hint);
    return {};
  }
  // Such a unit has its own place in the boot, or belongs to the shutdown.
  if (!unit.value("DefaultDependencies").empty() && !unit.is_on("DefaultDependencies")) {
    context.resources.missing_prerequisites.push_back({Reason::SettingOverridden, unit.name, message, hint});
    return {};
  }
  context.warn(Reason::Risky, unit.name, message + ", so multi-user.target is made to want it", hint);
  return declare_unit_links(context, unit, {cat(unit_folder, "/multi-user.target.wants/", unit.name)});
}

/// `systemctl disable` leaves the vendor's links, and the units that ask for this one. Only a mask holds against those.
Status keep_off(const RenderContext& context, const Unit& unit, BootGraph& boot) {
  if (!unit.file) return {};
  const auto links = boot.links_to(unit);
  // A job that another unit runs has ended by the time that anyone looks.
  auto starters = unit.stays_active() ? boot.units_naming(unit) : std::vector<BootGraph::Starter>();
  const bool has_own_file = unit.file->path == path_under(unit_folder, unit.name);
  const bool only_links = starters.empty();
  starters.insert(starters.end(), links.begin(), links.end());
  if (starters.empty()) return {};
  const auto needy = std::ranges::find(starters, true, &BootGraph::Starter::is_required);
  if (needy != starters.end() || (has_own_file && !only_links)) {
    const std::string& other = (needy == starters.end() ? starters.front() : *needy).unit;
    context.resources.missing_prerequisites.push_back({Reason::SettingOverridden, unit.name,
                                                       cat(other, " would start it again at the next boot"),
                                                       "disable that too, or give this one masked: true"});
    return {};
  }
  if (!has_own_file) {
    context.warn(Reason::Risky, unit.name,
                 cat(starters.front().source, " would start it at the next boot, so it is masked"),
                 "give it masked: true to say so");
    return declare_unit_link(context, path_under(unit_folder, unit.name), "/dev/null");
  }
  // A mask would take the place of its file. A link can be masked too.
  for (const auto& link : links)
    TRY(declare_unit_link(context, cat(unit_folder, '/', name_of(folder_of(link.source)), '/', name_of(link.source)),
                          "/dev/null"));
  return {};
}

Status declare_states(const RenderContext& context, const HostUnits& all) {
  BootGraph boot(context.node);
  // An alias may pass from one that goes off to one that comes on.
  for (const auto& host : all) {
    if (host.is_off()) TRY(switch_off(context, host, all, boot));
  }
  for (const auto& host : all) {
    if (host.enabled == true) TRY(switch_on(context, host, all));
    const std::string& name = host.unit.name;
    if (host.spec->masked) expect_of_unit(context, {name, "masked"}, *host.spec->masked ? "true" : "false");
    if (host.enabled && !UnitName(name).is_template())
      expect_of_unit(context, {name, "enabled"}, *host.enabled ? "true" : "false");
  }
  return {};
}

/// With all of the profile's links in place.
Status make_states_last(const RenderContext& context, const HostUnits& all) {
  BootGraph boot(context.node);
  for (const auto& setting : context.resources.settings) {
    if (setting.kind == Setting::Kind::Unit && setting.value == Setting::off) boot.assume_off(setting.name);
  }
  for (const auto& setting : context.resources.settings) {
    if (setting.kind != Setting::Kind::Unit) continue;
    // If a link would start such a one, its expectation refuses the change.
    const auto stays_unmasked = [&](const HostUnit& one) {
      return one.unit.name == setting.name && one.spec->masked == false;
    };
    if (setting.value == Setting::off && std::ranges::any_of(all, stays_unmasked)) continue;
    TRY((setting.value == Setting::on ? keep_on : keep_off)(context, TRY(load_unit(context.node, setting.name)), boot));
  }
  return {};
}

}  // namespace

Status units_feature(const Spec& spec, const RenderContext& context) {
  HostUnits all;
  for (const auto& unit : spec.host.units) all.push_back(TRY(declare_unit_files(unit, spec.host.units, context)));
  for (auto& host : all) host.unit = TRY(load_unit(context.node, host.spec->name));
  TRY(declare_states(context, all));
  TRY(make_states_last(context, all));

  const auto require_restarted = [&](const auto& things) -> Status {
    for (const auto& thing : things) {
      for (const auto& name : thing.restart) require_unit(context, TRY(load_unit(context.node, name)), thing.place);
    }
    return {};
  };
  TRY(require_restarted(spec.host.files));
  return require_restarted(spec.host.archives);
}

}  // namespace nodesmith
