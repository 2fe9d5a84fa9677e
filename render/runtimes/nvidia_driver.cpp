// Which NVIDIA driver a node has loaded, and whether that is about to change.
#include <algorithm>

#include "render/checks/checks.h"
#include "render/runtimes/drivers.h"
#include "render/runtimes/nvidia.h"

namespace nodesmith {
namespace {

/// The runtime's name and its spec, which is null if there is none. They are rivals, so there is one at most.
std::pair<std::string, const NvidiaSpec*> gpu_among(const RuntimesSpec& runtimes) {
  for (const auto& [name, spec] : runtimes) {
    if (const auto* gpu = dynamic_cast<const NvidiaSpec*>(spec.get())) return {std::string(name), gpu};
  }
  return {};
}

bool is_driver_package(const std::string& name) {
  const Strings prefixes = {"nvidia-driver", "nvidia-dkms",  "nvidia-headless", "nvidia-kernel",
                            "nvidia-open",   "cuda-drivers", "kmod-nvidia"};
  return std::ranges::any_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
}

}  // namespace

std::string loaded_driver(const NodeFiles& node) {
  const std::string text = node.text("/proc/driver/nvidia/version");
  // The open module's line has other words before the version than the proprietary one's.
  for (const auto& word : split(single_spaced(split(text, '\n').front()), ' ')) {
    if (contains(word, ".") && word.find_first_not_of("0123456789.") == std::string::npos) return word;
  }
  return "";
}

std::optional<Problem> wrong_driver(const RuntimesSpec& runtimes, const NodeFiles& node) {
  const auto [name, gpu] = gpu_among(runtimes);
  if (gpu == nullptr || gpu->driver_version.empty()) return std::nullopt;
  const std::string loaded = loaded_driver(node);
  if (!loaded.empty() && version_matches(gpu->driver_version, loaded)) return std::nullopt;
  return Problem{Reason::RequirementFailed, name + " driver",
                 cat(loaded.empty() ? "no NVIDIA driver is loaded" : "the loaded driver is " + loaded,
                     ", and the profile wants ", gpu->driver_version),
                 "see whether the driver was built for the running kernel, and look for NVRM in dmesg"};
}

std::optional<Problem> driver_change(const RuntimesSpec& runtimes, const NodeFiles& node, const Strings& packages,
                                     bool prepares) {
  const auto [name, gpu] = gpu_among(runtimes);
  const std::string loaded = gpu == nullptr ? "" : loaded_driver(node);
  if (loaded.empty()) return std::nullopt;
  const auto package = std::ranges::find_if(packages, is_driver_package);
  const bool wants_another = prepares && !version_matches(gpu->driver_version, loaded);
  if (!wants_another && package == packages.end()) return std::nullopt;
  return Problem{Reason::DrainRequired, name + " driver",
                 cat("running pods would lose their cards when ", loaded, " gives way to ",
                     wants_another ? gpu->driver_version : *package),
                 drain_hint};
}

}  // namespace nodesmith
