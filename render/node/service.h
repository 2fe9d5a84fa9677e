// A service as systemd will start it next: its unit with all drop-ins, and the command that results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "render/formats/unit_file.h"
#include "render/node/facts.h"

namespace nodesmith {

constexpr std::string_view unit_folder = "/etc/systemd/system";

struct Unit {
  struct Part {
    std::string path;
    UnitSettings settings;
  };

  std::string name;
  bool masked = false;
  std::optional<Part> file;
  std::vector<Part> drop_ins;  ///< In the order in which they apply.

  /// The values of a setting that count, which are those after the last empty one.
  [[nodiscard]] Strings values(std::string_view key) const;
  /// The last of them; empty if there is none.
  [[nodiscard]] std::string value(std::string_view key) const;
};

Result<Unit> load_unit(const NodeFiles& files, const std::string& name);

struct Service {
  Unit unit;
  /// From the unit. Where that only starts a wrapper, from the running process. Empty if neither tells.
  Strings command;

  /// The last `--NAME=VALUE` or `--NAME VALUE`, with one dash or two.
  [[nodiscard]] std::optional<std::string> flag(const Strings& names) const;
};

Result<Service> load_containerd_service(const Facts& facts);
Result<Service> load_kubelet_service(const Facts& facts);

}  // namespace nodesmith
