// What `containerd config dump` lets through, and the daemon then stumbles over.
#include "render/checks/checks.h"

namespace nodesmith {
namespace {

/// Each of these leaves the daemon active, but without CRI.
Strings cri_faults(const ContainerdSetup& setup) {
  Strings faults;
  if (!setup.string(config_key::registry({"config_path"})).empty()) {
    if (!setup.members(config_key::registry({"mirrors"})).empty())
      faults.emplace_back("config_path stands beside inline mirrors");
    if (!setup.hosts_with_inline_tls().empty()) faults.emplace_back("config_path stands beside registry.configs.*.tls");
  }

  const Strings handlers = setup.handlers();
  const std::string name = setup.default_handler();
  if (setup.has_legacy_default()) return faults;
  if (!is_among(name, handlers) && (name != "runc" || !setup.has_built_in_runc())) {
    faults.push_back(cat("the default runtime \"", name, "\" is not defined",
                         name == "runc" ? ": in containerd 1.x, defining any runtime drops the built-in one" : ""));
  }
  if (setup.is_true(config_key::runtime({"systemd_cgroup"})) && setup.before_v2() &&
      setup.string(config_key::handler(name, {"runtime_type"})) != "io.containerd.runtime.v1.linux") {
    faults.emplace_back("systemd_cgroup works only with the v1 shim; the v2 shim takes options.SystemdCgroup");
  }
  return faults;
}

Status check_handler_files(const ContainerdSetup& setup, const NodeFiles& files, Problems& problems) {
  for (const auto& name : setup.handlers()) {
    for (const TomlKey& key : {TomlKey{"runtime_path"}, {"options", "BinaryName"}}) {
      const std::string program = setup.string(config_key::handler(name, key));
      if (program.empty() || TRY(has_program(files, program))) continue;
      problems.push_back({Reason::MissingBinary, setup.path,
                          cat("the handler \"", name, "\" runs ", program, ", which is not a program on the node")});
    }
    const std::string spec = setup.string(config_key::handler(name, {"base_runtime_spec"}));
    if (spec.empty() || TRY(files.stat(spec)).is_file()) continue;
    problems.push_back(
        {Reason::ContainerdConfigInvalid, setup.path, cat("the base_runtime_spec ", spec, " is not on the node")});
  }
  return {};
}

}  // namespace

Result<Problems> check_containerd(const Facts& facts) {
  const ContainerdSetup setup = TRY(load_containerd(facts));
  Problems problems;
  // Each containerd reads version 2, and need not be asked.
  if (setup.version() > 2 && facts.containerd_version() &&
      setup.version() > config_version_for(facts.containerd_version())) {
    problems.push_back(
        {Reason::UnknownConfigVersion, setup.path,
         cat("containerd ", facts.containerd_version()->text(), " does not read config version ", setup.version())});
  }
  for (const auto& path : setup.missing_imports) {
    problems.push_back(
        {Reason::ContainerdConfigInvalid, setup.path, cat("it imports ", path, ", which does not exist")});
  }
  if (setup.root_folder() == setup.state_folder()) {
    problems.push_back(
        {Reason::ContainerdConfigInvalid, setup.path, "containerd does not start if root and state are one folder"});
  }
  if (const auto file = setup.cri_disabled_by()) {
    problems.push_back({Reason::CriDisabled, *file, "its disabled_plugins turns CRI off"});
    return problems;
  }
  for (const auto& fault : cri_faults(setup)) {
    problems.push_back(
        {Reason::ContainerdConfigInvalid, setup.path, cat("containerd would start without CRI: ", fault)});
  }
  if (facts.live) TRY(check_handler_files(setup, *facts.files, problems));
  return problems;
}

}  // namespace nodesmith
