// The folders in which containerd looks for a registry's settings, and what is in them before we add ours.
#pragma once

#include "render/features/resources.h"
#include "render/formats/hosts_toml.h"

namespace nodesmith {

/// containerd looks for "host_5000_" before "host:5000", and takes the first that exists, even if it is empty.
Result<std::string> registry_folder(const NodeFiles& node, const std::string& root, const std::string& registry);

/// The one that containerd reads for `registry`, which may be a `_default`. Empty if there is none.
Result<std::string> folder_in_use(const NodeFiles& node, const Strings& roots, const std::string& registry);

/// A host with the certificates that containerd takes from a folder that has no hosts.toml.
Result<RegistryHost> certificates_in(const NodeFiles& node, const std::string& folder);

/// By the registries' names: the folders with something in them that are read under the `old` roots, and have no
/// successor under the `kept` ones.
Result<std::map<std::string, std::string>> folders_left_behind(const NodeFiles& node, const Strings& old,
                                                               const Strings& kept);

}  // namespace nodesmith
