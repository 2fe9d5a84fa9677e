#include "render/runtimes/nvidia.h"

#include "render/checks/checks.h"

namespace nodesmith {
namespace {

constexpr const char* toolkit_folder = "/opt/nvidia-container-toolkit";
constexpr const char* runtime_name = "nvidia-container-runtime";
/// The runtime looks for the toolkit's other programs on the PATH, and those for their libraries.
constexpr const char* wrapper = "nodesmith/nvidia-container-runtime";

Status deliver_toolkit(const NvidiaSpec& gpu, const DownloadSpec& download, const RenderContext& context) {
  const std::string script = cat("#!/bin/sh\nexport PATH=", toolkit_folder, ":$PATH LD_LIBRARY_PATH=", toolkit_folder,
                                 "\nexec ", toolkit_folder, '/', runtime_name, " \"$@\"\n");
  context.resources.installs.push_back({.path = TRY(context.node.follow(toolkit_folder)),
                                        .artifacts = TRY(context.choose(gpu.toolkit.artifacts, download, gpu.place)),
                                        .unpacks = true,
                                        .subfolder = gpu.toolkit.subfolder,
                                        .most_bytes = ArchiveSpec().most_bytes,
                                        .programs = {{runtime_name, "set toolkit.subfolder to the folder that has it"}},
                                        .parts = {{ArtifactInstall::Part::Kind::Script, wrapper, script}}});
  return {};
}

}  // namespace

std::string nvidia_runtime_program(const NvidiaSpec& gpu, const NodeFiles& node) {
  if (!gpu.toolkit.artifacts.empty()) return path_under(toolkit_folder, wrapper);
  for (const char* folder : {"/usr/bin", "/usr/local/bin", "/usr/local/nvidia/toolkit"}) {
    std::string path = path_under(folder, runtime_name);
    if (gpu.toolkit.packages.empty() && has_program(node, path).value_or(false)) return path;
  }
  return path_under("/usr/bin", runtime_name);
}

Status declare_gpu(const NvidiaSpec& gpu, const DownloadSpec& download, const RenderContext& context) {
  for (const auto& name : gpu.modules) {
    // A driver that a script has just installed may load only after the reboot.
    const bool loaded = TRY(context.node.stat("/sys/module/" + replace_all(name, "-", "_"))).exists();
    context.load_module(name, /*now=*/loaded || !context.facts.awaits_reboot);
  }
  for (const auto& name : gpu.toolkit.packages) add_once(context.resources.packages.names, name);
  if (!gpu.toolkit.artifacts.empty()) TRY(deliver_toolkit(gpu, download, context));
  const std::string programs =
      gpu.toolkit.artifacts.empty() ? folder_of(nvidia_runtime_program(gpu, context.node)) : toolkit_folder;
  return context.declare(
      {"/etc/udev/rules.d/71-nodesmith-nvidia.rules",
       cat("# Managed by nodesmith. Without these links, a reload of systemd cuts containers off their cards.\n",
           R"(ACTION=="add", DEVPATH=="/bus/pci/drivers/nvidia", RUN+=")", programs,
           "/nvidia-ctk system create-dev-char-symlinks --create-all\"\n")});
}

Status declare_gpu_handler(const NvidiaSpec& gpu, ConfigDraft& draft, const RenderContext& context) {
  const ContainerdSetup& setup = draft.setup();
  if (gpu.is_default() && setup.has_legacy_default()) {
    return fail(Reason::ContainerdConfigInvalid, setup.path,
                "its default_runtime table wins over any default_runtime_name",
                "move that table to runtimes.runc, or use main.mode: Replace");
  }
  if (gpu.cdi) context.require_containerd({1, 7}, gpu.place, "CDI");
  // One that NVIDIA's own tools have written stays as it is.
  const bool exists = !keys_of_handler(setup, "nvidia").empty();
  HandlerKeys keys = exists ? HandlerKeys() : keys_of_handler(setup, "runc");
  if (!exists) keys.try_emplace({"runtime_type"}, toml_string("io.containerd.runc.v2"));
  const TomlKey binary = {"options", "BinaryName"};
  if (!gpu.toolkit.artifacts.empty() || setup.string(config_key::handler("nvidia", binary)).empty())
    keys[binary] = toml_string(nvidia_runtime_program(gpu, context.node));
  TRY(set_handler(draft, "nvidia", std::move(keys), gpu.handler));
  if (gpu.cdi) TRY(draft.set(config_key::runtime({"enable_cdi"}), "true"));
  const ConfigKey default_name = config_key::runtime({"containerd", "default_runtime_name"});
  if (gpu.is_default()) return draft.set(default_name, toml_string("nvidia"));
  const bool demoted = gpu.default_runtime.has_value() && draft.setup().default_handler() == "nvidia";
  return demoted ? draft.set(default_name, toml_string("runc")) : Status();
}

const Runtime nvidia_runtime = {
    .name = "nvidia",
    .exclusive = true,
    .allocates = true,
    .is_in = [](const RuntimesSpec& all) { return all.nvidia.has_value(); },
    .advertisements =
        [](const RuntimesSpec& all) {
          const NvidiaSpec& gpu = all.nvidia.value();
          Advertisement advertisement = advertisement_named("nvidia", gpu);
          advertisement.handler = "nvidia";

          advertisement.smoke_names_class = !gpu.is_default() && !gpu.cdi;
          // NVIDIA's chart runs the device plugin on such nodes.
          advertisement.enabling = {{"nvidia.com/gpu.present", "true"}};
          // The plugin may need the class, and the smoke pod needs the plugin.
          advertisement.class_selector = advertisement.enabling;
          advertisement.smoke_limits = {{"nvidia.com/gpu", "1"}};
          return std::vector{advertisement};
        },
    .declare =
        [](const Spec& spec, const RenderContext& context) {
          return declare_gpu(spec.runtimes.nvidia.value(), spec.host.download, context);
        },
    .declare_handlers =
        [](const RuntimesSpec& all, ConfigDraft& draft, const RenderContext& context) {
          return declare_gpu_handler(all.nvidia.value(), draft, context);
        },
    .examine = [](const ProfileSpec& profile,
                  Examination& node) { examine_gpu("nvidia", profile.runtimes.nvidia.value(), node); },
    .guess =
        [](const Examination& node, RuntimesSpec& all) {
          if (!has_trace_of_qgpu(node)) guess_gpu(node, all.nvidia.emplace());
          return !nvidia_cards(*node.facts.files).empty();
        }};

}  // namespace nodesmith
