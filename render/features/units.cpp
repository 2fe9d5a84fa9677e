#include "render/features/units.h"

#include <algorithm>

#include "render/features/unit_settings.h"
#include "render/node/unit_links.h"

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

Status refuse_hosted_command(const Distribution::Part& part, const ServiceSpec& service, const RenderContext& context) {
  if (!part.command || std::ranges::count(service.settings, "ExecStart", &UnitSetting::key) == 0) return {};
  return fail(
      Reason::UnsupportedDistribution, service.place,
      cat("this node runs ", context.facts.distribution.name, ", and the command would replace it in ", part.unit),
      "take execStart out, and give its flags as settings");
}

Status declare_unit_link(const RenderContext& context, const std::string& path, const std::string& target) {
  // The owner's last word counts, as when an alias passes from one unit to another.
  const std::string place = TRY(context.node.locate(path));
  std::erase_if(context.resources.files, [&](const WholeFile& one) { return one.path == place && one.absent; });
  return context.declare({.path = path,
                          .content = target,
                          .effects = {.reload = true},
                          .is_link = !target.empty(),
                          .absent = target.empty()},
                         true);
}

Status declare_unit_links(const RenderContext& context, const Unit& unit, const Strings& links) {
  if (!unit.file) return {};
  for (const auto& link : links) {
    const FileState present = TRY(context.node.entry(link, NodeFiles::Bytes::Skip));
    if (present.exists() && folder_of(link) == unit_folder) {
      const Unit other = TRY(load_unit(context.node, name_of(link)));
      if (other.name == unit.name) continue;
      if (other.file || other.masked) {
        return fail(Reason::NodeFileInvalid, link, cat("it is to be an alias of ", unit.name, ", but is taken"),
                    other.masked ? "unmask it" : cat("disable ", other.name, " first"));
      }
    } else if (present.exists() && present.content != "/dev/null") {
      // systemd goes by a dependency's name, so one that is there will do wherever it points.
      continue;
    }
    TRY(declare_unit_link(context, link, unit.file->path));
  }
  return {};
}

std::string last_drop_in(const std::string& unit) { return drop_in_path(unit, "zz-nodesmith.conf"); }

Status declare_unit_settings(const RenderContext& context, const std::string& unit, const std::string& path,
                             const ServiceSpec& service, UnitSettings defaults) {
  const Unit present = TRY(load_unit(context.node, unit));
  if (present.masked) return fail(Reason::UnitMasked, unit, "the unit is masked", cat("run systemctl unmask ", unit));
  TRY(check_specifiers(context, unit, service.settings));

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
  const Unit::Part given{path, service.settings};
  TRY(expect_unit_lines(context, {{.name = present.name, .file = given}, effects}));
  return declare_unit_links(context, TRY(load_unit(context.node, unit)),
                            TRY(install_links({.name = present.name, .file = Unit::Part{path, settings}})));
}

}  // namespace nodesmith
