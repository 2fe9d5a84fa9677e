// A profile's units: their files, their links, and whether they run.
#include <algorithm>
#include <span>

#include "render/features/features.h"
#include "render/features/units.h"
#include "render/node/service.h"

namespace nodesmith {
namespace {

UnitSettings settings_of(const Unit& unit) {
  UnitSettings all = unit.file ? unit.file->settings : UnitSettings();
  for (const auto& drop_in : unit.drop_ins) all.insert(all.end(), drop_in.settings.begin(), drop_in.settings.end());
  return all;
}

bool has_install_section(const std::string& content) {
  const UnitSettings settings = parse_unit(content);
  return std::ranges::find(settings, "Install", &UnitSetting::section) != settings.end();
}

/// One that does its work and ends is stopped when all is well.
bool stays_active(const Unit& unit) {
  return unit.value("Type") != "oneshot" || is_among(lower(unit.value("RemainAfterExit")), {"1", "yes", "true", "on"});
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
  const auto at = name.find("@.");
  if (at == std::string::npos) return {name};
  Strings instances;
  for (const auto& other : all) {
    if (other.name != name && other.name.starts_with(name.substr(0, at + 1)) &&
        other.name.ends_with(name.substr(at + 1)))
      instances.push_back(other.name);
  }
  return instances;
}

/// As systemctl does, also for the units under `Also=`.
Status declare_links(const RenderContext& context, const Unit& unit, bool enabled) {
  TRY(declare_unit_links(context, unit.name, settings_of(unit), enabled));
  for (const auto& name : split_unit_words(join(unit.values("Also"), " "))) {
    if (is_word(name, ":-_.@\\"))
      TRY(declare_unit_links(context, name, settings_of(TRY(load_unit(context.node, name))), enabled));
  }
  return {};
}

Status declare_unit(const UnitSpec& spec, const std::vector<UnitSpec>& all, const RenderContext& context) {
  const std::optional<bool> enabled = spec.enabled || !has_install_section(spec.content) ? spec.enabled : true;
  if (TRY(load_unit(context.node, spec.name)).masked && (enabled == true || !spec.content.empty()))
    return fail(Reason::UnitMasked, spec.name, "the unit is masked", cat("run systemctl unmask ", spec.name));

  const std::size_t first_file = context.resources.files.size();
  const bool is_template = contains(spec.name, "@.");
  const Effects effects{.reload = true, .refresh = units_run_from(spec.name, all)};
  const std::string path = path_under(unit_folder, spec.name);
  if (!spec.content.empty()) TRY(context.declare({path, spec.content, effects}, true));
  for (const auto& [name, text] : spec.drop_ins) TRY(context.declare({cat(path, ".d/", name), text, effects}, true));
  if (!enabled || is_template) return {};

  const Unit unit = TRY(load_unit(context.node, spec.name));
  if (*enabled) require_unit(context, unit, spec.place);
  TRY(declare_links(context, unit, *enabled));
  if (!*enabled || stays_active(unit)) {
    context.resources.settings.push_back({Setting::Kind::Unit, spec.name, *enabled ? Setting::on : Setting::off});
    return {};
  }
  for (auto& file : std::span(context.resources.files).subspan(first_file)) file.effects.add({.restart = {spec.name}});
  return {};
}

}  // namespace

Status units_feature(const Spec& spec, const RenderContext& context) {
  // A template comes before its instances, which have its file.
  auto units = spec.host.units;
  std::ranges::stable_partition(units, [](const UnitSpec& unit) { return contains(unit.name, "@."); });
  for (const auto& unit : units) TRY(declare_unit(unit, units, context));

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
