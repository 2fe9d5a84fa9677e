#include "render/features/unit_settings.h"

#include <algorithm>

#include "base/secrets.h"
#include "render/features/owner_lists.h"
#include "render/node/unit_specifiers.h"
#include "render/node/unit_variables.h"

namespace nodesmith {
namespace {

bool is_for_systemd(const UnitSetting& setting) {
  return !setting.section.starts_with("X-") && !setting.key.starts_with("X-");
}

bool holds_secret(const std::string& name, const std::string& value) {
  const std::string line = cat(name, '=', value);
  return is_secret_name(name) || name.starts_with("SetCredential") || mask_secrets(line) != line;
}

/// "%C3" in a URL is a byte to its author, and "/var/cache3" to systemd.
bool has_encoded_url(const std::string& value) {
  for (const auto& word : split(replace_all(value, "%%", ""), ' ')) {
    const std::size_t url = word.find("://");
    for (auto at = word.find('%', url); at != std::string::npos; at = word.find('%', at + 1)) {
      if (at + 2 < word.size() && is_word(word.substr(at + 1, 2), "") && parse_integer(word.substr(at + 1, 2), 16))
        return true;
    }
  }
  return false;
}

std::string as_environment_line(const std::string& name, const std::string& value) {
  std::string line = name + "=\"";
  for (const char c : value) line += cat(contains("\"\\$`", {&c, 1}) ? "\\" : "", c);
  return line + "\"\n";
}

/// A file that has a variable and then names an `EnvironmentFile` gives a default, on purpose.
bool is_only_a_default(const DeclaredLines& lines, const UnitVariable& ours, const UnitVariable& winner) {
  return lines.is_text && std::ranges::any_of(lines.unit.parts(), [&](const Unit::Part* part) {
           return part->path == ours.source &&
                  is_among(winner.source, environment_files({.name = lines.unit.name, .file = *part}));
         });
}

Status declare_last_variables(const RenderContext& context, const DeclaredLines& lines, const std::string& text) {
  // A file's name has at most 255 bytes, and its staged copy needs some of them.
  const std::string owner = replace_all(context.resources.owner, "/", "-").substr(0, 150);
  const std::string stem = drop_in_path(lines.unit.name, cat(variables_prefix, owner, lines.is_text ? "" : ".service"));
  TRY(context.declare({.path = stem + ".env",
                       .content = cat(unit_notice, text),
                       .effects = lines.effects,
                       .mode = 0600,
                       .free_form = true},
                      true));
  const std::string path = replace_all(stem, "%", "%%") + ".env";
  const std::string type = UnitName(lines.unit.name).type;
  const std::string section = cat(static_cast<char>(type.at(1) - 'a' + 'A'), type.substr(2));
  return context.declare(
      {stem + ".conf", cat(unit_notice, "\n[", section, "]\nEnvironmentFile=", path, '\n'), lines.effects}, true);
}

Status expect_variables(const RenderContext& context, const DeclaredLines& lines) {
  UnitVariables declared;
  for (const Unit::Part* part : lines.unit.parts()) add_variables(*part, lines.unit.name, declared);
  if (declared.empty()) return {};
  // No owner may rely on another's last file, which goes with that owner.
  Unit unit = TRY(load_unit(context.node, lines.unit.name));
  std::erase_if(unit.drop_ins, [](const Unit::Part& part) { return name_of(part.path).starts_with(variables_prefix); });
  const UnitVariables effective = TRY(variables_of(context.node, unit));
  std::string repeated;
  for (const auto& [name, ours] : declared) {
    const auto winner = effective.find(name);
    const bool is_overridden = winner != effective.end() && winner->second.value != ours.value;
    if (is_overridden && is_only_a_default(lines, ours, winner->second)) continue;
    expect_of_unit(context, {unit.name, "Environment", name}, json_string(ours.value),
                   lines.is_secret || holds_secret(name, ours.value));
    // systemd replaces nothing in an environment file.
    if ((!is_overridden && winner != effective.end()) || !ours.is_literal) continue;
    repeated += as_environment_line(name, ours.value);
    if (is_overridden) {
      context.warn(Reason::DropInOverridden, winner->second.source,
                   cat("its ", name, " gives way to that of ", context.resources.owner));
    }
  }
  return repeated.empty() ? Status() : declare_last_variables(context, lines, repeated);
}

}  // namespace

bool adds_up(std::string_view key) {
  static const Strings starts = split(
      "Condition Assert Listen On Path Device IO BlockIO IP SocketBind SystemCall Restrict Capability Ambient Bind "
      "Temporary "
      "LoadCredential SetCredential ImportCredential PassEnv UnsetEnv Supplementary Requi Wants Upholds PartOf "
      "Conflicts "
      "Propagates JoinsNamespace Sockets Symlinks LogExtra LogFilter CPUAffinity SecureBits Delegate "
      "DisableControllers "
      "StandardInputText StandardInputData DirectoryNotEmpty OpenFile NFTSet BPF",
      ' ');
  static const Strings ends = {"Paths", "Directories", "Directory", "Images", "ExitStatus", "PropagatedFrom"};
  if (key == "WorkingDirectory" || key == "RootDirectory") return false;
  return is_list_setting(key) || std::ranges::any_of(starts, [&](const auto& one) { return key.starts_with(one); }) ||
         std::ranges::any_of(ends, [&](const auto& one) { return key.ends_with(one); });
}

std::optional<std::string> unit_value_json(std::string_view key, const Strings& values) {
  if (values.empty()) return std::nullopt;
  if (!adds_up(key) || (key == "ExecStart" && values.size() == 1)) return json_string(values.back());
  Strings quoted(values.size());
  std::ranges::transform(values, quoted.begin(), json_string);
  return cat('[', join(quoted, ","), ']');
}

Status check_specifiers(const RenderContext& context, const std::string& place, const UnitSettings& settings) {
  for (const auto& setting : settings) {
    const bool is_plain = setting.key.starts_with("SetCredential") || setting.key == "LogFilterPatterns";
    if (is_plain || !is_for_systemd(setting)) continue;
    const Strings all = specifiers_in(setting.value);
    const auto unknown = std::ranges::find_if_not(all, is_known_specifier);
    const std::string hint = R"(write each plain "%" as "%%")";
    if (unknown != all.end()) {
      return fail(Reason::SettingOverridden, place,
                  cat("in its ", setting.key, ", systemd takes ", join(all, " and "), " for ",
                      all.size() == 1 ? "a specifier" : "specifiers", ". It does not know ", *unknown,
                      ", so it would drop the line"),
                  hint);
    }
    if (has_encoded_url(setting.value))
      context.warn(Reason::Risky, place, cat("in its ", setting.key, ", systemd takes a URL's escapes for specifiers"),
                   hint);
  }
  return {};
}

void expect_of_unit(const RenderContext& context, Strings key, std::optional<std::string> value, bool secret) {
  auto& expectations = context.resources.expectations;
  const std::string name = "unit." + join(key, ".");
  std::erase_if(expectations, [&](const Expectation& one) { return one.name == name; });
  expectations.push_back({Expectation::Of::Systemd, name, std::move(key), std::move(value), secret});
}

Status expect_unit_lines(const RenderContext& context, const DeclaredLines& lines) {
  Strings keys;
  for (const Unit::Part* part : lines.unit.parts()) {
    for (const auto& setting : part->settings) {
      if (setting.section != "Install" && setting.key != "Environment" && is_for_systemd(setting))
        add_once(keys, setting.key);
    }
  }
  for (const auto& key : keys) {
    const Strings values = lines.unit.values(key);
    // A line that only clears what came before says nothing of what comes after.
    if (values.empty()) continue;
    expect_of_unit(context, {lines.unit.name, key}, unit_value_json(key, values),
                   lines.is_secret || holds_secret(key, join(values, " ")));
  }
  return expect_variables(context, lines);
}

}  // namespace nodesmith
