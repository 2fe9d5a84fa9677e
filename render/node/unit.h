// A unit as systemd will load it next: its file, with all drop-ins.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/node_files.h"
#include "render/formats/unit_file.h"

namespace nodesmith {

constexpr std::string_view unit_folder = "/etc/systemd/system";
/// Most important first.
constexpr std::array<std::string_view, 8> unit_search_path = {
    "/etc/systemd/system.control", "/run/systemd/system.control", unit_folder,
    "/run/systemd/system",         "/run/systemd/generator",      "/usr/local/lib/systemd/system",
    "/usr/lib/systemd/system",     "/lib/systemd/system"};

inline std::string drop_in_path(std::string_view unit, std::string_view name) {
  return cat(unit_folder, '/', unit, ".d/", name);
}

/// "getty@tty1.service" in its parts.
struct UnitName {
  explicit UnitName(const std::string& name);

  std::string prefix;
  std::optional<std::string> instance;  ///< Empty for a template.
  std::string type;                     ///< With its dot.

  [[nodiscard]] bool is_template() const { return instance && instance->empty(); }
  [[nodiscard]] bool is_instance() const { return instance && !instance->empty(); }
  [[nodiscard]] std::string with_instance(std::string_view other) const { return cat(prefix, '@', other, type); }
  [[nodiscard]] std::string stem() const { return instance ? cat(prefix, '@', *instance) : prefix; }
};

struct Unit {
  struct Part {
    std::string path;
    UnitSettings settings;
  };

  std::string name;     ///< Its real one, if it was loaded by an alias.
  bool masked = false;  ///< By a link to /dev/null, or by an empty file.
  std::optional<Part> file;
  std::vector<Part> drop_ins;  ///< In the order in which they apply.
  std::string mask;            ///< The path of what masks it.

  /// The values of a setting that count, which are those after the last empty one.
  [[nodiscard]] Strings values(std::string_view key) const;
  /// The last of them; empty if there is none.
  [[nodiscard]] std::string value(std::string_view key) const;
  [[nodiscard]] bool is_on(std::string_view key) const;
  /// The words of all its values, for a setting that lists names.
  [[nodiscard]] Strings words(std::string_view key) const;
  /// Its file and its drop-ins, in the order in which they apply.
  [[nodiscard]] std::vector<const Part*> parts() const;
  /// One that does its work and ends is stopped when all is well.
  [[nodiscard]] bool stays_active() const { return value("Type") != "oneshot" || is_on("RemainAfterExit"); }
  /// Whether a restart is a way to give it new settings. That of a slice or a mount takes other units down, and a
  /// socket does not start while its service runs.
  [[nodiscard]] bool can_restart() const;
};

Result<Unit> load_unit(const NodeFiles& files, const std::string& name);

}  // namespace nodesmith
