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

/// Breadth first, and each file once, as containerd does.
Status load_imports(const NodeFiles& files, ContainerdSetup& setup) {
  std::set<std::string> seen = {TRY(files.follow(setup.path))};
  for (std::size_t i = 0; i < setup.parts.size(); ++i) {
    const std::string folder = folder_of(setup.parts[i].file.name());
    for (const auto& pattern : setup.parts[i].file.strings({"imports"})) {
      for (const auto& path : TRY(paths_matching(files, path_under(folder, pattern)))) {
        if (!seen.insert(TRY(files.follow(path))).second) continue;
        const auto text = TRY(read_config_text(files, path));
        if (!text) {
          setup.missing_imports.push_back(path);
          continue;
        }
        auto file = TRY(TomlFile::parse(*text, path));
        const int version = TRY(declared_version(file)).value_or(setup.version());
        setup.parts.push_back({std::move(file), version});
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

std::size_t ContainerdSetup::deciding_part(const ConfigKey& key) const {
  for (std::size_t i = parts.size() - 1; i > 0; --i) {
    const TomlFile& file = parts[i].file;
    const TomlKey spelt = key(parts[i].version);
    if (spelt.size() < 2 || spelt[0] != "plugins") {
      if (file.has(spelt) && !is_among(file.canonical(spelt).value_or(""), {"\"\"", "0", "false"})) return i;
    } else if (file.has(before_v2() ? TomlKey{spelt[0], spelt[1]} : spelt) ||
               (!before_v2() && parts[i].version > version())) {
      // After an import of a later version, containerd 2 no longer translates the main file's plugin settings.
      return i;
    }
  }
  return 0;
}

std::string ContainerdSetup::string(const ConfigKey& key) const {
  const auto& part = parts[deciding_part(key)];
  return part.file.string(key(part.version));
}

bool ContainerdSetup::is_true(const ConfigKey& key) const {
  const auto& part = parts[deciding_part(key)];
  return part.file.canonical(key(part.version)) == "true";
}

Strings ContainerdSetup::members(const ConfigKey& table) const {
  std::set<std::string> names;
  for (const auto& part : parts) {
    for (const auto& name : part.file.members(table(part.version))) {
      const auto member = [&](int spelling) { return table(spelling) + TomlKey{name}; };
      if (&parts[deciding_part(member)] == &part) names.insert(name);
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
  std::erase_if(hosts,
                [&](const auto& host) { return !is_among("tls", members(config_key::registry({"configs", host}))); });
  return hosts.empty() || before_v2() ? hosts : Strings();
}

std::string ContainerdSetup::cgroup_driver() const {
  // Only runc's shim has the option. Under another default, such as Kata, it is the handler "runc" that must agree.
  const std::string handler = default_handler();
  const bool runc = contains(string(config_key::handler(handler, {"runtime_type"})), ".runc.");
  const bool systemd = is_true(config_key::handler(runc ? handler : "runc", {"options", "SystemdCgroup"})) ||
                       is_true(config_key::runtime({"systemd_cgroup"}));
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
  setup.path = path_under("/", setup.service.flag({"config", "c"}).value_or("/etc/containerd/config.toml"));
  const auto text = TRY(read_config_text(*facts.files, setup.path));
  setup.exists = text.has_value();
  auto file = TRY(TomlFile::parse(main_text.value_or(text.value_or("")), setup.path));
  const int version = TRY(declared_version(file)).value_or(1);
  setup.parts.push_back({std::move(file), version});
  setup.program_version = facts.containerd_version;
  TRY(load_imports(*facts.files, setup));
  return setup;
}

}  // namespace nodesmith
