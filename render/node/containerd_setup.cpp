#include "render/node/containerd_setup.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "render/node/config_text.h"

namespace nodesmith {
namespace {

Result<Strings> paths_matching(const NodeFiles& files, const std::string& pattern) {
  if (!contains(pattern, "*")) return Strings{pattern};
  Strings paths;
  for (const auto& folder : TRY(paths_matching(files, folder_of(pattern)))) {
    for (const auto& name : TRY(files.list(folder))) {
      if (fnmatch(name_of(pattern).c_str(), name.c_str(), 0) == 0) paths.push_back(path_under(folder, name));
    }
  }
  return paths;
}

/// Before 1.6.29 and 1.7.16, a relative pattern starts from the daemon's working folder. The 1.6 that distributions
/// ship is older than that, and their 1.7 is newer.
bool globs_from_working_folder(const ContainerdSetup& setup) {
  const Version release = setup.program_version().value_or(Version{2, 0});
  if (release == Version{1, 7}) return release.patch_part >= 0 && release.patch_part < 16;
  return release < Version{1, 6} || (release == Version{1, 6} && release.patch_part < 29);
}

/// Breadth first, and each file once, as containerd does.
Status load_imports(const NodeFiles& files, ContainerdSetup& setup) {
  std::set<std::string> seen = {TRY(files.follow(setup.path))};
  for (std::size_t i = 0; i < setup.parts.size(); ++i) {
    const std::string folder = folder_of(setup.parts[i].file.name());
    for (const auto& pattern : setup.parts[i].file.strings({"imports"})) {
      const bool from_top = !pattern.starts_with('/') && contains(pattern, "*") && globs_from_working_folder(setup);
      for (const auto& path : TRY(paths_matching(files, path_under(from_top ? "/" : folder, pattern)))) {
        if (!seen.insert(TRY(files.follow(path))).second) continue;
        const auto text = TRY(read_config_text(files, path));
        if (!text) {
          setup.missing_imports.push_back(path);
          continue;
        }
        auto file = TRY(TomlFile::parse(*text, path));
        const auto version = TRY(declared_version(file));
        setup.parts.push_back({std::move(file), version.value_or(setup.version()), version.has_value()});
      }
    }
  }
  return {};
}

std::string first_of(std::optional<std::string> flag, const std::string& configured, std::string_view otherwise) {
  std::string path = std::move(flag).value_or(configured.empty() ? std::string(otherwise) : configured);
  return path.erase(std::max<std::size_t>(path.find_last_not_of('/') + 1, std::min<std::size_t>(path.size(), 1)));
}

}  // namespace

std::map<TomlKey, ConfigSpot> ContainerdSetup::settings() const {
  std::map<TomlKey, ConfigSpot> all;
  for (const auto& part : parts) {
    for (const auto& [key, written] : part.file.leaves()) {
      TomlKey setting = setting_of(key);
      if (auto spot = merge().find(setting)) all.emplace(std::move(setting), *std::move(spot));
    }
  }
  return all;
}

KeyVerdict ContainerdSetup::judge(const TomlKey& key) const {
  const TomlKey setting = setting_of(key);
  if (setting.size() < 7 || setting[5] != "options") return judge_key(key, program_version, false);
  const std::string type = string(config_key::handler(setting[4], {"runtime_type"}));
  return judge_key(key, program_version, type.empty() ? setting[4] == "runc" : contains(type, ".runc."));
}

std::string ContainerdSetup::file_of(const ConfigKey& key) const {
  return parts[find(key).value_or(ConfigSpot()).part].file.name();
}

std::optional<std::string> ContainerdSetup::value(const ConfigKey& key) const {
  const auto spot = find(key);
  return spot ? parts[spot->part].file.canonical(spot->key) : std::nullopt;
}

Strings ContainerdSetup::strings(const ConfigKey& key) const {
  const auto spot = find(key);
  return spot ? parts[spot->part].file.strings(spot->key) : Strings();
}

std::string ContainerdSetup::string(const ConfigKey& key) const {
  const auto spot = find(key);
  return spot ? parts[spot->part].file.string(spot->key) : "";
}

bool ContainerdSetup::is_true(const ConfigKey& key) const { return value(key) == "true"; }

Strings ContainerdSetup::members(const ConfigKey& table) const {
  const TomlKey setting = setting_of(table(3));
  std::set<std::string> names;
  for (const auto& spot : merge().spots_of(setting)) {
    for (const auto& name : parts[spot.part].file.members(spot.key)) {
      const auto member = merge().find(setting_of(setting + TomlKey{name}));
      if (member && member->key.back() == name) names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

std::optional<std::string> ContainerdSetup::cri_disabled_by() const {
  for (const auto& part : parts) {
    for (const auto& plugin : part.file.strings({"disabled_plugins"})) {
      if (is_cri_key({"plugins", plugin})) return part.file.name();
    }
  }
  return std::nullopt;
}

Strings ContainerdSetup::handlers() const { return members(config_key::runtime({"containerd", "runtimes"})); }

std::string ContainerdSetup::default_handler() const {
  return first_of({}, string(config_key::runtime({"containerd", "default_runtime_name"})), "runc");
}

bool ContainerdSetup::has_legacy_default() const {
  return !string(config_key::runtime({"containerd", "default_runtime", "runtime_type"})).empty() && before_v2();
}

Strings ContainerdSetup::hosts_with_inline_tls() const {
  Strings hosts = members(config_key::registry({"configs"}));
  std::erase_if(hosts, [&](const auto& host) { return !find(config_key::registry({"configs", host, "tls"})); });
  return hosts.empty() || before_v2() ? hosts : Strings();
}

std::string ContainerdSetup::cgroup_driver() const {
  // Only runc's shim has the option. Under another default, such as Kata, it is the handler "runc" that must agree.
  const std::string handler = default_handler();
  const bool runc = contains(string(config_key::handler(handler, {"runtime_type"})), ".runc.");
  const bool systemd = is_true(config_key::handler(runc ? handler : "runc", {"options", "SystemdCgroup"})) ||
                       (is_true(config_key::runtime({"systemd_cgroup"})) && before_v2());
  return systemd ? "systemd" : "cgroupfs";
}

std::string ContainerdSetup::root_folder() const {
  return first_of(service.flag({"root"}), string(config_key::fixed({"root"})), "/var/lib/containerd");
}

std::string ContainerdSetup::state_folder() const {
  return first_of(service.flag({"state"}), string(config_key::fixed({"state"})), "/run/containerd");
}

std::string ContainerdSetup::socket() const {
  const std::string moved = string(config_key::fixed({"plugins", "io.containerd.server.v1.grpc", "address"}));
  return first_of(service.flag({"address", "a"}),
                  moved.empty() ? string(config_key::fixed({"grpc", "address"})) : moved,
                  "/run/containerd/containerd.sock");
}

Result<ContainerdSetup> load_containerd(const Facts& facts, const std::optional<std::string>& main_text) {
  ContainerdSetup setup{TRY(load_containerd_service(facts))};
  setup.path = path_under("/", setup.service.flag({"config", "c"}).value_or(usual_config_toml));
  const auto text = TRY(read_config_text(*facts.files, setup.path));
  setup.exists = text.has_value();
  auto file = TRY(TomlFile::parse(main_text.value_or(text.value_or("")), setup.path));
  const auto version = TRY(declared_version(file));
  setup.parts.push_back({std::move(file), version.value_or(1), version.has_value()});
  setup.program_version = facts.containerd_version;
  TRY(load_imports(*facts.files, setup));
  return setup;
}

}  // namespace nodesmith
