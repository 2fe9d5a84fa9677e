// The settings that containerd will start with: config.toml and the files that it imports.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "render/node/containerd_schema.h"
#include "render/node/service.h"

namespace nodesmith {

struct ConfigPart {
  TomlFile file;  ///< Named by its path.
  int version;    ///< The one that its keys are spelt for.
};

struct ContainerdSetup {
  Service service;
  std::string path;
  bool exists = false;
  /// The main file (an empty one if there is none), then its imports in the order in which they override it.
  std::vector<ConfigPart> parts;
  Strings missing_imports;
  ProgramVersion program_version;

  [[nodiscard]] int version() const { return parts.front().version; }
  /// containerd 1.x, or possibly so. There an import replaces a plugin's whole table.
  /// It may run containerd, so it goes last in a condition.
  [[nodiscard]] bool before_v2() const { return version() < 3 && program_version() < Version{2, 0}; }
  /// The index of the part that decides `key`, whether it sets it or wipes it out.
  [[nodiscard]] std::size_t deciding_part(const ConfigKey& key) const;
  /// Effective values; empty if unset.
  [[nodiscard]] std::string string(const ConfigKey& key) const;
  [[nodiscard]] bool is_true(const ConfigKey& key) const;
  /// The names in an effective table.
  [[nodiscard]] Strings members(const ConfigKey& table) const;

  /// The file whose `disabled_plugins` turns CRI off.
  [[nodiscard]] std::optional<std::string> cri_disabled_by() const;
  /// The runtime handlers that the files define.
  [[nodiscard]] Strings handlers() const;
  /// Whether there is a handler "runc" even if they do not define it. In 1.x, defining any other drops it.
  [[nodiscard]] bool has_built_in_runc() const { return handlers().empty() || !before_v2(); }
  [[nodiscard]] std::string default_handler() const;
  /// Whether a `default_runtime` table is the default, whatever `default_runtime_name` says.
  [[nodiscard]] bool has_legacy_default() const;
  /// The hosts with a `registry.configs.HOST.tls` table that this containerd heeds.
  [[nodiscard]] Strings hosts_with_inline_tls() const;
  /// "systemd" or "cgroupfs"
  [[nodiscard]] std::string cgroup_driver() const;
  [[nodiscard]] std::string root_folder() const;
  [[nodiscard]] std::string state_folder() const;
  [[nodiscard]] std::string socket() const;
};

/// With `main_text`, as if the main file held that.
Result<ContainerdSetup> load_containerd(const Facts& facts, const std::optional<std::string>& main_text = std::nullopt);

}  // namespace nodesmith
