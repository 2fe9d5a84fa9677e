// What a profile asks of Kata, and where a release keeps what belongs to one shim.
#pragma once

#include <string>

#include "render/runtimes/runtime.h"

namespace nodesmith {

constexpr std::string_view kata_folder = "/opt/kata";
constexpr std::string_view kata_profile_drop_in = "90-nodesmith.toml";

struct KataSpec : HandlerRuntimeSpec {
  enum class Hotplug : std::uint8_t { StaticSizing, CapVcpus, Allow };

  Strings shims = {"qemu"};
  std::vector<Artifact> artifacts;  ///< None: what is on the node is adopted.
  std::map<std::string, std::string> config;
  Hotplug hotplug = Hotplug::StaticSizing;

  [[nodiscard]] std::vector<Advertisement> advertisements() const override;
  Status declare(const DownloadSpec& download, const RenderContext& context) const override;
  Status declare_handlers(ConfigDraft& draft, const RenderContext& context) const override;
  void examine(const ProfileSpec& profile, Examination& node) const override;
};

/// Its paths are within `kata_folder`.
struct KataShim {
  std::string name;

  [[nodiscard]] bool is_rust() const {
    return is_among(name, {"dragonball", "cloud-hypervisor"}) || name.ends_with("-runtime-rs");
  }
  [[nodiscard]] bool is_qemu() const { return name.starts_with("qemu"); }
  [[nodiscard]] std::string handler() const { return "kata-" + name; }
  [[nodiscard]] std::string program() const {
    return cat(is_rust() ? "runtime-rs/" : "", "bin/containerd-shim-kata-v2");
  }
  [[nodiscard]] std::string released_config() const {
    return cat("share/defaults/kata-containers/", is_rust() ? "runtime-rs/" : "", "configuration-", name, ".toml");
  }
  /// A copy, since Kata reads the `config.d` beside a config, and one shim's drop-in breaks another.
  [[nodiscard]] std::string config() const {
    return cat(folder_of(released_config()), "/runtimes/", name, '/', name_of(released_config()));
  }
  [[nodiscard]] std::string drop_ins() const { return folder_of(config()) + "/config.d"; }
};

inline std::string in_kata(std::string_view path) { return path_under(kata_folder, path); }

/// `default_vcpus` or `default_maxvcpus` of QEMU, rounded up as Kata does.
std::optional<std::int64_t> kata_vcpus(const TomlFile& file, const std::string& key);

}  // namespace nodesmith
