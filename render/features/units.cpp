#include "render/features/units.h"

#include <algorithm>

#include "render/node/service.h"

namespace nodesmith {
namespace {

bool overrides(const UnitSetting& theirs, const UnitSetting& ours) {
  if (theirs.key != ours.key || ours.section == "Install") return false;
  if (ours.key == "ExecStart" || theirs.value.empty()) return true;
  if (ours.key != "Environment") return !is_list_setting(ours.key) && theirs.value != ours.value;
  for (const auto& entry : split_unit_words(ours.value)) {
    const std::string name = entry.substr(0, entry.find('=') + 1);
    const auto differs = [&](const std::string& other) { return other.starts_with(name) && other != entry; };
    if (std::ranges::any_of(split_unit_words(theirs.value), differs)) return true;
  }
  return false;
}

/// In a drop-in, a command must first clear the one before it.
UnitSettings as_drop_in(const UnitSettings& settings) {
  UnitSettings lines;
  for (const auto& setting : settings) {
    if (setting.key == "ExecStart") lines.push_back({setting.section, setting.key, ""});
    lines.push_back(setting);
  }
  return lines;
}

UnitSettings with_defaults(const UnitSettings& given, const UnitSettings& defaults) {
  UnitSettings settings = given;
  for (const auto& fallback : defaults) {
    if (std::ranges::find(given, fallback.key, &UnitSetting::key) == given.end()) settings.push_back(fallback);
  }
  return settings;
}

/// Whether a file of the unit other than `ours` has the setting.
bool is_set_elsewhere(const Unit& unit, const std::string& key, const std::string& ours) {
  const auto sets = [&](const Unit::Part& part) {
    // StartLimitIntervalSec is still often written without its last word.
    return name_of(part.path) != name_of(ours) && std::ranges::any_of(part.settings, [&](const UnitSetting& one) {
             return one.key == key || one.key + "Sec" == key;
           });
  };
  return (unit.file && sets(*unit.file)) || std::ranges::any_of(unit.drop_ins, sets);
}

}  // namespace

Status declare_unit_links(const RenderContext& context, const std::string& unit, const UnitSettings& settings,
                          bool enabled) {
  const auto loaded = TRY(load_unit(context.node, unit));
  const std::string instance = split(unit.substr(0, unit.rfind('.')), '@').back();
  const std::map<std::string, std::string> suffixes = {
      {"WantedBy", ".wants/" + unit}, {"RequiredBy", ".requires/" + unit}, {"Alias", ""}};
  for (const auto& setting : settings) {
    if (setting.section != "Install" || !suffixes.contains(setting.key) || !loaded.file) continue;
    for (const auto& name : split_unit_words(replace_all(setting.value, "%i", instance))) {
      if (!is_word(name, ":-_.@\\") || name.starts_with('.'))
        return fail(Reason::NodeFileInvalid, unit,
                    cat("its ", setting.key, " has \"", name, "\", which is no unit's name"));
      const std::string link = cat(unit_folder, '/', name, suffixes.at(setting.key));
      const FileState present = TRY(context.node.entry(link, NodeFiles::Bytes::Skip));
      // systemd goes by a link's name, so one that is there will do wherever it points.
      if (enabled ? present.exists() : present.kind != FileState::Kind::Link) continue;
      TRY(context.declare({.path = link,
                           .content = enabled ? loaded.file->path : "",
                           .effects = {.reload = true},
                           .is_link = enabled,
                           .absent = !enabled},
                          true));
    }
  }
  return {};
}

std::string last_drop_in(const std::string& unit) { return cat(unit_folder, '/', unit, ".d/zz-nodesmith.conf"); }

Status declare_unit_settings(const RenderContext& context, const std::string& unit, const std::string& path,
                             const ServiceSpec& service, UnitSettings defaults) {
  const Unit present = TRY(load_unit(context.node, unit));
  if (present.masked) return fail(Reason::UnitMasked, unit, "the unit is masked", cat("run systemctl unmask ", unit));

  const bool is_drop_in = path.ends_with(".conf");
  const std::string last = last_drop_in(unit);
  UnitSettings repeated;
  for (const auto& drop_in : present.drop_ins) {
    const std::string name = name_of(drop_in.path);
    if (name == name_of(path) || name == name_of(last)) continue;
    Strings keys;
    for (const auto& ours : service.settings) {
      if (std::ranges::none_of(drop_in.settings, [&](const auto& theirs) { return overrides(theirs, ours); })) continue;
      add_once(keys, ours.key);
      const bool comes_later = !is_drop_in || name > name_of(path);
      if (comes_later && std::ranges::find(repeated, ours) == repeated.end()) repeated.push_back(ours);
    }
    if (keys.empty()) continue;
    if (name > name_of(last)) {
      return fail(Reason::ShadowedByDropIn, drop_in.path,
                  cat("it sets ", join(keys, ", "), " and sorts after ", name_of(last)),
                  "rename it, or remove the setting");
    }
    context.warn(Reason::DropInOverridden, drop_in.path,
                 cat("its ", join(keys, ", "), " gives way to that of ", context.resources.owner));
  }

  if (is_drop_in)
    std::erase_if(defaults, [&](const UnitSetting& one) { return is_set_elsewhere(present, one.key, path); });
  const UnitSettings settings = with_defaults(service.settings, defaults);
  const Effects effects{.reload = true, .restart = {unit}};
  TRY(context.declare({path, print_unit(is_drop_in ? as_drop_in(settings) : settings), effects}, true));
  if (!repeated.empty()) TRY(context.declare({last, print_unit(as_drop_in(repeated)), effects}, true));
  return declare_unit_links(context, unit, settings, true);
}

}  // namespace nodesmith
