#include "render/features/registries.h"

#include <algorithm>

namespace nodesmith {
namespace {

/// From 2.1 the default pull path takes a list of folders as one name, and finds no mirrors.
bool reads_folder_lists(const ContainerdSetup& setup, const Facts& facts) {
  const bool old = facts.containerd_version() ? facts.containerd_version() < Version{2, 1} : setup.version() < 3;
  return old || setup.is_true(config_key::use_local_image_pull) || setup.is_true(config_key::discard_unpacked_layers);
}

/// The folder in which containerd looks first, after setting `config_path` if it must.
Result<std::string> settle_config_path(const std::string& wanted, ConfigDraft& draft, const RenderContext& context) {
  const std::string present = draft.setup().string(config_key::registry({"config_path"}));
  std::string path = !wanted.empty() ? wanted : present;
  if (path.empty()) path = usual_config_path;
  std::string first = split(path, ':').front();
  if (!first.starts_with('/'))
    return fail(Reason::NodeFileInvalid, draft.setup().path, cat("its config_path \"", path, "\" is not absolute"));
  if (present.starts_with(path + ":") || present + '/' == path || present == path + '/') path = present;
  if (contains(path, ":") && !reads_folder_lists(draft.setup(), context.facts)) {
    context.warn(Reason::Risky, draft.setup().path, cat("config_path becomes ", first, " alone, not ", path),
                 "from 2.1 containerd skips every mirror if it is a list");
    path = first;
  }
  // Even if it is right already: the hosts.toml files depend on it, so no one else may change it unnoticed.
  TRY(draft.set(config_key::registry({"config_path"}), toml_string(path)));
  return first;
}

/// containerd looks for "host_5000_" before "host:5000", and takes the first that exists, even if it is empty.
Result<std::string> folder_for(const RegistrySpec& registry, const std::string& parent, const NodeFiles& node) {
  if (const auto colon = registry.name.rfind(':'); colon != std::string::npos) {
    std::string underscored = path_under(parent, std::string(registry.name).replace(colon, 1, "_") + '_');
    if (TRY(node.stat(underscored)).exists()) return underscored;
  }
  return path_under(parent, registry.name);
}

/// The host that containerd tries last. Its settings stand at the top of the file.
std::optional<RegistryHost> server_of(const RegistrySpec& registry) {
  const std::string itself = registry.name == "docker.io" ? "registry-1.docker.io" : registry.name;
  // containerd always tries a server, so the only way to have no fallback is to name one of the hosts again.
  if (!registry.fallback) return registry.mirrors.back().host;
  for (const auto& mirror : registry.mirrors) {
    if (mirror.host.url.ends_with("://" + itself)) return mirror.host;
  }
  if (registry.name == "_default") return std::nullopt;
  return RegistryHost{cat(registry.plain_http ? "http://" : "https://", itself)};
}

Status warn_of_missing_files(const RegistrySpec& registry, const std::string& folder, const RenderContext& context) {
  Strings named;
  for (const auto& mirror : registry.mirrors) {
    for (const auto& path : {mirror.host.ca_file, mirror.host.cert_file, mirror.host.key_file}) {
      named.push_back(path);
      if (path.empty() || !context.facts.live || TRY(context.node.stat(path)).exists()) continue;
      context.warn(Reason::Risky, registry.place,
                   cat(path, " is not on the node, so pulls from ", registry.name, " will fail"));
    }
  }
  if (TRY(context.node.stat(path_under(folder, "hosts.toml"))).exists()) return {};
  for (const auto& name : TRY(context.node.list(folder))) {
    if ((name.ends_with(".crt") || name.ends_with(".cert")) && !is_among(path_under(folder, name), named)) {
      context.warn(Reason::NotRead, path_under(folder, name),
                   "containerd reads this only while the folder has no hosts.toml", "name it under tls");
    }
  }
  return {};
}

Status declare_registry(const RegistrySpec& registry, const std::string& parent, ConfigDraft& draft,
                        const RenderContext& context) {
  const std::string folder = TRY(folder_for(registry, parent, context.node));
  TRY(warn_of_missing_files(registry, folder, context));
  WholeFile file{path_under(folder, "hosts.toml")};
  std::vector<RegistryHost> hosts;
  for (const auto& mirror : registry.mirrors) {
    hosts.push_back(mirror.host);
    // Any header may be a credential, whatever it is called.
    if (!mirror.host.headers.empty()) file.mode = 0600;
    for (const auto& [key, value] : mirror.config_auth) {
      TRY(draft.set(config_key::registry({"configs", authority_of(mirror.host.url), "auth", key}), toml_string(value),
                    true));
    }
  }
  file.content = print_hosts_toml(hosts, server_of(registry));
  return context.declare(std::move(file));
}

}  // namespace

Status declare_registries(RegistriesSpec spec, ConfigDraft& draft, const RenderContext& context) {
  if (spec.registries.empty() && spec.config_path.empty() && !spec.migrate_inline) return {};
  TRY(draft.require_cri());
  TRY(migrate_inline_settings(spec, draft));
  const std::string folder = TRY(settle_config_path(spec.config_path, draft, context));
  for (const auto& registry : spec.registries) TRY(declare_registry(registry, folder, draft, context));
  return {};
}

}  // namespace nodesmith
