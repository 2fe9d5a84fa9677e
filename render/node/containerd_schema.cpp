#include "render/node/containerd_schema.h"

namespace nodesmith {
namespace {

constexpr const char* v1_cri = "cri";
constexpr const char* v2_cri = "io.containerd.grpc.v1.cri";
constexpr const char* v3_runtime = "io.containerd.cri.v1.runtime";
constexpr const char* v3_images = "io.containerd.cri.v1.images";

/// From version 3, the one CRI plugin is split into `half` and another.
TomlKey cri_plugin(int version, const char* half) {
  if (version == 1) return {"plugins", v1_cri};
  return {"plugins", version == 2 ? v2_cri : half};
}

}  // namespace

namespace config_key {

ConfigKey fixed(TomlKey key) {
  return [key = std::move(key)](int) { return key; };
}

ConfigKey runtime(TomlKey rest) {
  return [rest = std::move(rest)](int version) { return cri_plugin(version, v3_runtime) + rest; };
}

ConfigKey registry(TomlKey rest) {
  return [rest = std::move(rest)](int version) { return cri_plugin(version, v3_images) + TomlKey{"registry"} + rest; };
}

ConfigKey handler(const std::string& name, const TomlKey& rest) {
  return runtime(TomlKey{"containerd", "runtimes", name} + rest);
}

TomlKey sandbox_image(int version) {
  return cri_plugin(version, v3_images) +
         (version < 3 ? TomlKey{"sandbox_image"} : TomlKey{"pinned_images", "sandbox"});
}

TomlKey metrics_address(int version) {
  return version < 4 ? TomlKey{"metrics", "address"} : TomlKey{"plugins", "io.containerd.server.v1.metrics", "address"};
}

TomlKey use_local_image_pull(int version) { return cri_plugin(version, v3_images) + TomlKey{"use_local_image_pull"}; }

TomlKey discard_unpacked_layers(int version) {
  return cri_plugin(version, v3_images) + (version < 3 ? TomlKey{"containerd"} : TomlKey{}) +
         TomlKey{"discard_unpacked_layers"};
}

}  // namespace config_key

int config_version_for(std::optional<Version> containerd) {
  if (containerd >= Version{2, 3}) return 4;
  return containerd >= Version{2, 0} ? 3 : 2;
}

Result<std::optional<int>> declared_version(const TomlFile& file) {
  const auto written = file.canonical({"version"});
  if (!written) return std::nullopt;
  const auto version = parse_integer(*written).value_or(0);
  if (version >= 1 && version <= newest_config_version) return static_cast<int>(version);
  return fail(Reason::UnknownConfigVersion, file.name(),
              cat("it has version = ", *written, ", and nodesmith knows versions 1 to ", newest_config_version));
}

bool is_cri_key(const TomlKey& key) {
  return key.size() > 1 && key[0] == "plugins" && is_among(key[1], {v1_cri, v2_cri, v3_runtime, v3_images});
}

bool is_spelt_for(const TomlKey& key, int version) {
  if (key.size() < 3 || key[0] != "plugins") return true;
  const std::string& plugin = key[1];
  if (plugin.starts_with("io.containerd.") != (version > 1)) return false;
  if (version < 3) return plugin != v3_runtime && plugin != v3_images;
  // All that stays under the old name is the streaming server.
  return plugin != v2_cri || contains(key[2], "stream") || key[2] == "disable_tcp_service";
}

}  // namespace nodesmith
