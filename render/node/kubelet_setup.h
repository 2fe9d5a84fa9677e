// The settings that the kubelet will start with: flags beat `--config-dir`, which beats `--config`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "render/formats/yaml.h"
#include "render/node/service.h"

namespace nodesmith {

struct KubeletSetup {
  Service service;
  std::string config_path;
  std::vector<Yaml> configs;  ///< Those that parse, weakest first.

  /// The value of a top-level field in the strongest config that has it, or a null.
  [[nodiscard]] const Yaml& field(std::string_view name) const;
  /// A scalar setting, from its flag or else its field. Empty if neither is set.
  [[nodiscard]] std::string setting(std::string_view name, const std::string& flag) const;
  /// A boolean setting, whose flag needs no value. Nothing if neither is set.
  [[nodiscard]] std::optional<bool> is_on(std::string_view name, const std::string& flag) const;
  /// A member of a map setting such as `evictionHard`, whose flag is a list like "a<1,b<2" or "a=1,b=2".
  [[nodiscard]] std::string member(std::string_view name, const std::string& flag, std::string_view key) const;

  /// Nothing on a node with no kubelet settings at all.
  [[nodiscard]] std::optional<std::string> cgroup_driver() const;
  [[nodiscard]] std::string node_name(const std::string& hostname) const;
  [[nodiscard]] std::string root_folder() const;
};

Result<KubeletSetup> load_kubelet(const Facts& facts);

}  // namespace nodesmith
