#include "render/spec/config_map.h"

#include <algorithm>

#include "base/digest.h"
#include "render/spec/codec.h"
#include "render/spec/referenced_data.h"

namespace nodesmith {
namespace {

/// "uninstall.sh" or "90-undo.sh", but not "uninstall-docker.sh", which may be a step on the way in.
bool is_uninstaller(const std::string& key) {
  const std::string stem = lower(key.substr(0, key.rfind('.')));
  return is_among(stem.substr(stem.find_last_of("-_.") + 1), {"uninstall", "undo", "revert", "rollback"});
}

Status require_room_for_copies(const Document& config_map, std::size_t scripts) {
  if (config_map.stored || scripts * weight_of(config_map.body) <= most_script_bytes) return {};
  return fail(
      Reason::InvalidValue, Cursor{&config_map.body, &config_map}.place(),
      cat("its ", scripts, " scripts would each get a copy of it, which takes over ", size_text(most_script_bytes)),
      "split it");
}

}  // namespace

bool is_script_name(std::string_view key) { return key.ends_with(".sh"); }

bool has_scripts(const Document& config_map) {
  return std::ranges::any_of(Strings{"data", "binaryData"}, [&](const std::string& part) {
    return std::ranges::any_of(config_map.body.any_case(part).items, is_script_name, &Yaml::key);
  });
}

Result<std::vector<ScriptSpec>> scripts_in(const Document& config_map, const ScriptSpec& pattern, Problems& warnings) {
  const std::string wanted = pattern.config_map ? pattern.config_map->key : "";
  const auto keys = TRY(data_of(config_map));
  ScriptSpec common = pattern;
  common.config_map.reset();
  Strings names;
  for (const auto& [name, key] : keys) {
    names.push_back(name);
    common.beside[name] = key.bytes;
    if (wanted.empty() ? is_script_name(name) : name == wanted) common.siblings.push_back(name);
  }
  if (common.siblings.empty()) {
    return fail(Reason::ReferenceNotFound, pattern.config_map ? pattern.config_map->place : config_map.source,
                cat("the ", config_map.title(), " has no key ", wanted.empty() ? "that ends in .sh" : wanted),
                names.empty() ? "it is empty" : "it has " + join(names, ", "));
  }
  TRY(require_room_for_copies(config_map, common.siblings.size()));
  std::vector<ScriptSpec> scripts;
  const bool installs = !std::ranges::all_of(common.siblings, is_uninstaller);
  for (const auto& name : common.siblings) {
    if (installs && is_uninstaller(name)) {
      add_problems(warnings,
                   {{Reason::NotRead, keys.at(name).place,
                     cat(name, " is not run, since it would take back what the other scripts do"),
                     "give its text as the undo of a profile's script; to run it, rename it or reference its key"}});
      continue;
    }
    ScriptSpec& script = scripts.emplace_back(common);
    script.content = keys.at(name).bytes;
    if (script.place.empty()) script.place = keys.at(name).place;
    if (wanted.empty()) script.name += cat(script.name.empty() ? "" : "-", name);
  }
  return scripts;
}

Source config_map_for(const std::string& folder, const std::string& name,
                      const std::map<std::string, std::string>& files) {
  std::string valid_name = lower(name.empty() ? "root" : name);
  std::ranges::replace_if(valid_name, [](char c) { return !is_word({&c, 1}, ".-_"); }, '-');
  Strings texts;
  Strings others;
  for (const auto& [key, bytes] : files) {
    const bool text = is_utf8(bytes) && !contains(bytes, {"\0", 1});
    (text ? texts : others).push_back(cat(json_string(key), ": ", json_string(text ? bytes : base64(bytes))));
  }
  return {folder, cat(R"({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": ")", folder_namespace,
                      R"(", "name": ")", valid_name, R"("}, "data": {)", join(texts, ", "), R"(}, "binaryData": {)",
                      join(others, ", "), "}}")};
}

}  // namespace nodesmith
