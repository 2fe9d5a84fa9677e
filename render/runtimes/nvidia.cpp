#include "render/runtimes/nvidia.h"

#include <algorithm>

#include "render/checks/checks.h"
#include "render/runtimes/fields.h"

namespace nodesmith {
namespace {

constexpr const char* toolkit_folder = "/opt/nvidia-container-toolkit";
constexpr const char* toolkit_runtime = "nvidia-container-runtime";
/// The runtime looks for the toolkit's other programs on the PATH, and those for their libraries.
constexpr const char* toolkit_wrapper = "nodesmith/nvidia-container-runtime";

Status deliver_toolkit(const NvidiaSpec& gpu, const DownloadSpec& download, const RenderContext& context) {
  const std::string script = cat("#!/bin/sh\nexport PATH=", toolkit_folder, ":$PATH LD_LIBRARY_PATH=", toolkit_folder,
                                 "\nexec ", toolkit_folder, '/', toolkit_runtime, " \"$@\"\n");
  context.resources.installs.push_back(
      {.path = TRY(context.node.follow(toolkit_folder)),
       .artifacts = TRY(context.choose(gpu.toolkit.artifacts, download, gpu.place)),
       .unpacks = true,
       .subfolder = gpu.toolkit.subfolder,
       .most_bytes = ArchiveSpec().most_bytes,
       .programs = {{toolkit_runtime, "set toolkit.subfolder to the folder that has it"}},
       .parts = {{ArtifactInstall::Part::Kind::Script, toolkit_wrapper, script}}});
  return {};
}

/// The one that `nvidia` is, or is to be a copy of. A cloud's image may have it under another name, and no `runc`.
std::string model_handler(const ContainerdSetup& setup) {
  const Strings all = setup.handlers();
  std::string usual = setup.default_handler();
  if (!setup.string(config_key::handler("nvidia", {"runtime_type"})).empty()) return "nvidia";
  const auto runs_toolkit = [&](const std::string& name) {
    return name_of(setup.string(config_key::handler(name, {"options", "BinaryName"}))) == toolkit_runtime;
  };
  if (runs_toolkit(usual)) return usual;
  if (const auto other = std::ranges::find_if(all, runs_toolkit); other != all.end()) return *other;
  const bool is_like_runc = contains(setup.string(config_key::handler(usual, {"runtime_type"})), ".runc.");
  return is_among("runc", all) || !is_like_runc ? "runc" : usual;
}

Codec<ToolkitSpec> toolkit_codec() {
  return object<ToolkitSpec>(
      {
          field("packages", &ToolkitSpec::packages, list_of(verbatim(package_name)),
                "Installed with the profile's own."),
          field("artifacts", &ToolkitSpec::artifacts, artifacts_codec(),
                "Or archives, for /opt/nvidia-container-toolkit."),
          field("subfolder", &ToolkitSpec::subfolder, subfolder_codec(),
                "The folder of the archives that has the programs and their libraries."),
      },
      [](const Cursor& cursor, ToolkitSpec& toolkit) {
        return require_one_of(cursor,
                              {{"packages", !toolkit.packages.empty()}, {"artifacts", !toolkit.artifacts.empty()}});
      });
}

Codec<SharedRuntimeSpec> nvidia_codec() { return handler_runtime_codec(gpu_fields()); }

RuntimeGuess guess_nvidia(const Examination& node) {
  if (has_trace_of_qgpu(node)) return {};
  const auto gpu = std::make_shared<NvidiaSpec>();
  guess_gpu(node, *gpu);
  return {gpu, !nvidia_cards(*node.facts.files).empty()};
}

}  // namespace

std::string version_pattern(const std::string& pattern) {
  return is_word(pattern, ".*?[]-_+~") ? "" : cat('"', pattern, R"(" is not a version or a pattern, such as "535.*")");
}

Fields<NvidiaSpec> gpu_fields() {
  return {
      field("driverVersion", &NvidiaSpec::driver_version, verbatim(version_pattern),
            "What the loaded driver must match, such as `535.*`. Default: any."),
      field("defaultRuntime", &NvidiaSpec::default_runtime, boolean(),
            "Whether `nvidia` is containerd's default. Default: `true`, unless `cdi` is."),
      field("cdi", &NvidiaSpec::cdi, boolean(), "Turns on CDI in containerd. Default `false`."),
      field("toolkit", &NvidiaSpec::toolkit, toolkit_codec(), "The container toolkit. Default: the node has it."),
      field("modules", &NvidiaSpec::modules, list_of(verbatim(module_name)), "Default `[nvidia, nvidia_uvm]`."),
  };
}

std::string nvidia_runtime_program(const NvidiaSpec& gpu, const NodeFiles& node) {
  if (!gpu.toolkit.artifacts.empty()) return path_under(toolkit_folder, toolkit_wrapper);
  for (const char* folder : {"/usr/bin", "/usr/local/bin", "/usr/local/nvidia/toolkit"}) {
    std::string path = path_under(folder, toolkit_runtime);
    if (gpu.toolkit.packages.empty() && has_program(node, path).value_or(false)) return path;
  }
  return path_under("/usr/bin", toolkit_runtime);
}

Status NvidiaSpec::declare(const DownloadSpec& download, const RenderContext& context) const {
  for (const auto& name : modules) {
    // A driver that a script has just installed may load only after the reboot.
    const bool loaded = TRY(context.node.stat("/sys/module/" + module_with_underscores(name))).exists();
    context.load_module(name, /*now=*/loaded || !context.facts.awaits_reboot);
  }
  for (const auto& name : toolkit.packages) add_once(context.resources.packages.names, name);
  if (!toolkit.artifacts.empty()) TRY(deliver_toolkit(*this, download, context));
  const std::string programs =
      toolkit.artifacts.empty() ? folder_of(nvidia_runtime_program(*this, context.node)) : toolkit_folder;
  return context.declare(
      {"/etc/udev/rules.d/71-nodesmith-nvidia.rules",
       cat("# Managed by nodesmith. Without these links, a reload of systemd cuts containers off their cards.\n",
           R"(ACTION=="add", DEVPATH=="/bus/pci/drivers/nvidia", RUN+=")", programs,
           "/nvidia-ctk system create-dev-char-symlinks --create-all\"\n")});
}

Status NvidiaSpec::declare_handlers(ConfigDraft& draft, const RenderContext& context) const {
  const ContainerdSetup& setup = draft.setup();
  if (is_default() && setup.has_legacy_default()) {
    return fail(Reason::ContainerdConfigInvalid, setup.path,
                "its default_runtime table wins over any default_runtime_name",
                "move that table to runtimes.runc, or use main.mode: Replace");
  }
  if (cdi) context.require_containerd({1, 7}, place, "CDI");
  // One that NVIDIA's own tools have written stays as it is. k3s finds the toolkit by itself, maybe only after we have
  // written the handler, which must then stay ours.
  const std::string model = model_handler(setup);
  HandlerKeys keys = model == "nvidia" && !setup.service.is_hosted ? HandlerKeys() : keys_of_handler(setup, model);
  if (model != "nvidia") keys.try_emplace({"runtime_type"}, toml_string(runc_type));
  const TomlKey binary = {"options", "BinaryName"};
  const std::string program = setup.string(config_key::handler(model, binary));
  if (!toolkit.artifacts.empty() || (model == "nvidia" ? program.empty() : !contains(program, "nvidia")))
    put_handler_key(keys, binary, toml_string(nvidia_runtime_program(*this, context.node)));
  TRY(set_handler(draft, "nvidia", std::move(keys), handler));
  if (cdi) TRY(draft.set(config_key::runtime({"enable_cdi"}), "true"));
  const ConfigKey default_name = config_key::runtime({"containerd", "default_runtime_name"});
  if (is_default()) return draft.set(default_name, toml_string("nvidia"));
  const bool demoted = default_runtime.has_value() && draft.setup().default_handler() == "nvidia";
  return demoted ? draft.set(default_name, toml_string("runc")) : Status();
}

std::vector<Advertisement> NvidiaSpec::advertisements() const {
  Advertisement advertisement = advertisement_named("nvidia", *this);
  advertisement.handler = "nvidia";
  advertisement.smoke_names_class = !is_default() && !cdi;
  // NVIDIA's chart runs the device plugin on such nodes.
  advertisement.enabling = {{"nvidia.com/gpu.present", "true"}};
  // The plugin may need the class, and the smoke pod needs the plugin.
  advertisement.class_selector = advertisement.enabling;
  advertisement.smoke_limits = {{"nvidia.com/gpu", "1"}};
  return {advertisement};
}

void NvidiaSpec::examine(const ProfileSpec& /*profile*/, Examination& node) const {
  examine_gpu("nvidia", *this, node);
}

const Runtime nvidia_runtime = {.name = "nvidia",
                                .about = "Whole cards, as `nvidia.com/gpu`.",
                                .codec = nvidia_codec,
                                .rivalry = {{same_card, usual_spec<NvidiaSpec>}},
                                .allocates = true,
                                .guess = guess_nvidia};

}  // namespace nodesmith
