#include "render/node/kubelet_setup.h"

#include "render/node/config_text.h"

namespace nodesmith {

const Yaml& KubeletSetup::field(std::string_view name) const {
  static const Yaml unset;
  const Yaml* strongest = &unset;
  for (const auto& config : configs) {
    if (!config[name].is_null()) strongest = &config[name];
  }
  return *strongest;
}

std::string KubeletSetup::setting(std::string_view name, const std::string& flag) const {
  return service.flag({flag}).value_or(field(name).text);
}

std::optional<bool> KubeletSetup::is_on(std::string_view name, const std::string& flag) const {
  std::optional<bool> on = parse_yaml_boolean(field(name).text);
  for (const auto& word : service.command) {
    if (word == "--" + flag) on = true;
    if (word.starts_with(cat("--", flag, '='))) on = is_among(lower(word.substr(flag.size() + 3)), {"1", "t", "true"});
  }
  return on;
}

std::string KubeletSetup::member(std::string_view name, const std::string& flag, std::string_view key) const {
  const auto list = service.flag({flag});
  if (!list) return field(name)[key].text;
  for (const auto& entry : split(*list, ',')) {
    if (entry.starts_with(key) && entry.find_first_of("<=") == key.size()) return entry.substr(key.size() + 1);
  }
  return "";
}

std::optional<std::string> KubeletSetup::cgroup_driver() const {
  if (auto driver = setting("cgroupDriver", "cgroup-driver"); !driver.empty()) return driver;
  // One that has not joined a cluster yet lacks its flags, or the config that they name.
  const bool has_only_flags = service.flag({"kubeconfig"}) && !service.flag({"config"});
  return configs.empty() && !has_only_flags ? std::nullopt : std::optional("cgroupfs");
}

std::string KubeletSetup::node_name(const std::string& hostname) const {
  const std::string chosen = service.flag({"hostname-override"}).value_or("");
  return lower(trim(chosen.empty() ? hostname : chosen));
}

std::string KubeletSetup::root_folder() const { return service.flag({"root-dir"}).value_or("/var/lib/kubelet"); }

Result<KubeletSetup> load_kubelet(const Facts& facts) {
  KubeletSetup setup{TRY(load_kubelet_service(facts))};
  const std::string working_folder = setup.service.unit.value("WorkingDirectory");
  const auto absolute = [&](const std::string& path) {
    return path_under(working_folder.starts_with('/') ? working_folder : "/", path);
  };
  setup.config_path = absolute(setup.service.flag({"config"}).value_or("/var/lib/kubelet/config.yaml"));

  Strings paths = {setup.config_path};
  if (const auto folder = setup.service.flag({"config-dir"})) {
    for (const auto& name : TRY(facts.files->list(absolute(*folder)))) {
      if (name.ends_with(".conf")) paths.push_back(path_under(absolute(*folder), name));
    }
  }
  for (const auto& path : paths) {
    const auto text = TRY(read_bounded(*facts.files, path));
    // A config that does not parse must not stand in the way of the change that replaces it.
    if (auto config = parse_first_yaml(text.value_or(""), path); text && config)
      setup.configs.push_back(*std::move(config));
  }
  return setup;
}

}  // namespace nodesmith
