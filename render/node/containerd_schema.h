// Where each version of containerd's config keeps a setting.
//
// A *setting* is named by its key in config version 3, in its usual letter case, however a file spells it.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "render/formats/toml_file.h"
#include "render/node/facts.h"

namespace nodesmith {

constexpr const char* usual_config_toml = "/etc/containerd/config.toml";
constexpr int newest_config_version = 4;

/// Up to version 2 this plugin has all of CRI's settings. Then it keeps only those of the streaming server.
constexpr const char* old_cri_plugin = "io.containerd.grpc.v1.cri";
constexpr const char* cri_runtime_plugin = "io.containerd.cri.v1.runtime";
constexpr const char* cri_images_plugin = "io.containerd.cri.v1.images";

/// A setting: its key in a file of a given config version.
using ConfigKey = std::function<TomlKey(int version)>;

namespace config_key {
/// The same key in every version.
ConfigKey fixed(TomlKey key);
/// Under the CRI plugin that runs containers.
ConfigKey runtime(TomlKey rest);
/// Under the CRI plugin's `registry` table.
ConfigKey registry(TomlKey rest);
/// Under the table of one runtime handler.
ConfigKey handler(const std::string& name, const TomlKey& rest);
TomlKey sandbox_image(int version);
TomlKey metrics_address(int version);
TomlKey use_local_image_pull(int version);
TomlKey discard_unpacked_layers(int version);
}  // namespace config_key

/// The newest config version that a containerd reads. For an unknown one, the version that all of them read.
int config_version_for(std::optional<Version> containerd);

/// The `version` of a file; nothing if it has none. One that we do not know is refused.
Result<std::optional<int>> declared_version(const TomlFile& file);

/// Empty if `key` is not under a plugin's table.
std::string_view plugin_of(const TomlKey& key);
bool is_known_plugin(std::string_view plugin);
bool is_cri_key(const TomlKey& key);
/// Whether `key` is under one of the two plugins into which containerd 2 has split CRI.
bool has_new_cri_name(const TomlKey& key);

/// Where containerd 2 moves a key of an earlier version. As there, only an exact name moves to the images' plugin.
TomlKey migrated_key(TomlKey key);
/// The reverse. A setting that a version has no key for keeps its own.
TomlKey spelt_for(const TomlKey& setting, int version);

/// Whether `key` has the name that its plugin has in a file of this version.
bool is_spelt_for(const TomlKey& key, int version);

/// Whether a value, in canonical TOML or in JSON, is Go's zero value, which containerd often takes for "not set".
bool is_zero_value(std::string_view value);

}  // namespace nodesmith
