// Where each version of containerd's config keeps the settings that we know.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "render/formats/toml_file.h"
#include "render/node/facts.h"

namespace nodesmith {

constexpr int newest_config_version = 4;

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

bool is_cri_key(const TomlKey& key);

/// Whether containerd reads `key` in a file of this version, as far as the name of its plugin tells.
bool is_spelt_for(const TomlKey& key, int version);

}  // namespace nodesmith
