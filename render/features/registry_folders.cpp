#include "render/features/registry_folders.h"

#include <algorithm>

namespace nodesmith {

Result<std::string> registry_folder(const NodeFiles& node, const std::string& root, const std::string& registry) {
  if (const auto colon = registry.rfind(':'); colon != std::string::npos) {
    std::string underscored = path_under(root, std::string(registry).replace(colon, 1, "_") + '_');
    if (TRY(node.stat(underscored)).exists()) return underscored;
  }
  return path_under(root, registry);
}

Result<std::string> folder_in_use(const NodeFiles& node, const Strings& roots, const std::string& registry) {
  for (const auto& root : roots) {
    for (const std::string& folder : {TRY(registry_folder(node, root, registry)), path_under(root, "_default")}) {
      // An empty one may be ours, seen without our file.
      if (!TRY(node.list(folder)).empty()) return folder;
    }
  }
  return "";
}

Result<RegistryHost> certificates_in(const NodeFiles& node, const std::string& folder) {
  RegistryHost host;
  const Strings names = folder.empty() ? Strings() : TRY(node.list(folder));
  if (is_among("hosts.toml", names)) return host;
  for (const auto& name : names) {
    if (name.ends_with(".crt")) host.ca_files.push_back(path_under(folder, name));
    if (!name.ends_with(".cert")) continue;
    const std::string key = name.substr(0, name.rfind('.')) + ".key";
    host.clients.push_back({path_under(folder, name), is_among(key, names) ? path_under(folder, key) : ""});
  }
  return host;
}

Result<std::map<std::string, std::string>> folders_left_behind(const NodeFiles& node, const Strings& old,
                                                               const Strings& kept) {
  std::map<std::string, std::string> left;
  for (const auto& root : old) {
    for (const auto& name : TRY(node.list(root))) {
      if (!TRY(node.list(path_under(root, name))).empty()) left.try_emplace(name, path_under(root, name));
    }
  }
  for (const auto& root : kept) {
    for (const auto& name : TRY(node.list(root))) {
      if (!TRY(node.list(path_under(root, name))).empty()) left.erase(name);
    }
  }
  return left;
}

}  // namespace nodesmith
