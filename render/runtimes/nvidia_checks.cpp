// Whether a node's containers can use its NVIDIA cards.
#include <fnmatch.h>

#include <algorithm>

#include "render/runtimes/nvidia.h"

namespace nodesmith {
namespace {

constexpr const char* pci_devices = "/sys/bus/pci/devices";

Finding cards(const Strings& addresses) {
  if (addresses.empty())
    return fails("no PCI device is an NVIDIA card", "keep this node out of the GPU pool, or attach its card");
  return passes(cat(counted(addresses.size(), "card"), ": ", join(addresses, ", ")));
}

Finding driver(const Examination& node, const NvidiaSpec& gpu, const std::string& loaded, const Strings& addresses) {
  if (loaded.empty() && node.has("/sys/module/nouveau"))
    return fails("nouveau has the cards, and no NVIDIA driver is loaded", "blacklist nouveau, and reboot");
  if (loaded.empty())
    return fails("no NVIDIA driver is loaded", "install one through the node's image, packages or a script");
  if (!version_matches(gpu.driver_version, loaded)) {
    return fails(cat("the loaded driver is ", loaded, ", and the profile wants ", gpu.driver_version),
                 "a pool's new driver reaches only new nodes: replace the node, or install it with a script that has "
                 "reboot: true");
  }
  constexpr const char* driven = "/proc/driver/nvidia/gpus";
  Strings lost = node.has(driven) ? addresses : Strings();
  std::erase_if(lost, [&](const std::string& address) { return node.has(path_under(driven, address)); });
  if (lost.empty()) return passes("the loaded driver is " + loaded);
  return {lost == addresses ? Check::Verdict::Fail : Check::Verdict::Warn,
          cat("the driver ", loaded, " does not drive ", join(lost, ", ")),
          "look for NVRM in dmesg, and for another driver such as vfio-pci"};
}

Finding libraries(const Examination& node, const std::string& loaded) {
  constexpr std::string_view prefix = "libnvidia-ml.so.";
  std::string other;
  for (const char* folder : {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
    // The link names the one that programs get, where several are installed.
    const std::string linked = node.facts.files->follow(cat(folder, '/', prefix, '1')).value_or("");
    if (name_of(linked) != cat(prefix, '1') && name_of(linked).starts_with(prefix) && node.has(linked)) {
      other = name_of(linked).substr(prefix.size());
      break;
    }
    for (const auto& name : node.names(folder)) {
      if (name.starts_with(prefix) && name != cat(prefix, '1') && other != loaded) other = name.substr(prefix.size());
    }
  }
  if (other == loaded) return passes("the libraries are " + loaded + " too");
  if (other.empty())
    return warns("libnvidia-ml.so is in none of the usual folders",
                 "install the driver's libraries, unless a container has them");
  return fails(cat("the libraries are ", other, ", and the loaded driver is ", loaded),
               "reboot, so that the installed driver is the loaded one");
}

/// Another installer may have named it otherwise.
std::string gpu_handler(const Examination& node) {
  const Strings all = node.handlers();
  const auto runs_toolkit = [&](const std::string& name) {
    return contains(node.of_handler(name, {"options", "BinaryName"}), "nvidia");
  };
  const auto other = std::ranges::find_if(all, runs_toolkit);
  return is_among("nvidia", all) || other == all.end() ? "nvidia" : *other;
}

bool has_cdi(const Examination& node) {
  if (!node.containerd) return false;
  const auto value = node.containerd->value(config_key::runtime({"enable_cdi"}));
  return value ? value == "true" : !node.containerd->before_v2();
}

Finding toolkit(const Examination& node, const NvidiaSpec& gpu) {
  std::string program = node.of_handler(gpu_handler(node), {"options", "BinaryName"});
  if (program.empty()) program = nvidia_runtime_program(gpu, *node.facts.files);
  if (node.has_program(program)) return passes(program);
  return fails(program + " is not a program on the node", "give toolkit.packages or toolkit.artifacts");
}

Finding handler(const Examination& node, const NvidiaSpec& gpu) {
  const std::string name = gpu_handler(node);
  if (gpu.cdi && !gpu.is_default() && node.containerd && !is_among(name, node.handlers()))
    return passes("none is needed with CDI");
  Finding defined = node.handler(name);
  if (defined.verdict != Check::Verdict::Pass) return defined;
  const std::string usual = node.containerd->default_handler();
  if (usual == name) return passes(name + " is containerd's default runtime");
  const std::string seen = cat("containerd's default runtime is ", usual, ", not ", name);
  if (gpu.is_default()) return fails(seen, "apply the profile again");
  if (gpu.cdi) return passes(seen + ", and cards come through CDI");
  return warns(seen + ", so a pod that names no runtime class gets no card", "set defaultRuntime or cdi");
}

Finding cdi(const Examination& node) {
  if (!has_cdi(node)) return fails("CDI is off in containerd", "apply the profile again");
  for (const char* folder : {"/etc/cdi", "/var/run/cdi", "/run/cdi"}) {
    for (const auto& name : node.names(folder)) {
      const std::string path = path_under(folder, name);
      if (contains(node.text(path), "nvidia.com/")) return passes(path + " describes the cards");
    }
  }
  return warns("CDI is on, but no file in /etc/cdi or /var/run/cdi describes the cards",
               "set the device plugin to emit CDI devices, or run nvidia-ctk cdi generate");
}

Finding device_links(const Examination& node) {
  const auto missing = missing_device_links(*node.facts.files);
  if (missing.empty()) return passes("no NVIDIA device lacks its link in /dev/char");
  return warns(
      cat("/dev/char lacks ", counted(missing.size(), "link"),
          ", so a reload of systemd can cut containers off their cards"),
      "nodesmith makes them before each change; or run nvidia-ctk system create-dev-char-symlinks --create-all");
}

Finding no_cube(const Examination& node) {
  const std::string remedy =
      "GPU nodes need a pool of their own, with the standard image and without Cube's install labels";
  if (node.has(cube_socket)) return fails("Cube runs on this node", remedy);
  return node.has(cube_folder) ? warns("Cube is installed on this node", remedy) : passes("Cube is not on this node");
}

}  // namespace

Strings nvidia_cards(const NodeFiles& node) {
  Strings addresses = node.list(pci_devices).value_or(Strings());
  std::erase_if(addresses, [&](const std::string& address) {
    const auto value = [&](const char* name) { return node.text(cat(pci_devices, '/', address, '/', name)); };
    // The vendor also makes a card's audio function, and the bridges between cards.
    return trim(value("vendor")) != "0x10de" || !value("class").starts_with("0x03");
  });
  return addresses;
}

std::map<std::string, std::string> missing_device_links(const NodeFiles& node) {
  std::map<std::string, std::string> links;
  for (const std::string_view folder : {"/dev", "/dev/nvidia-caps", "/dev/nvidia-caps-imex-channels"}) {
    for (const auto& name : node.list(folder).value_or(Strings())) {
      const std::string path = path_under(folder, name);
      if (!path.starts_with("/dev/nvidia")) continue;
      const FileState device = node.entry(path, NodeFiles::Bytes::Skip).value_or(FileState());
      if (device.kind != FileState::Kind::Special || device.content.empty()) continue;
      const std::string link = "/dev/char/" + device.content;
      if (!node.exists(link)) links[link] = replace_all(path, "/dev/", "../");
    }
  }
  return links;
}

bool version_matches(const std::string& pattern, const std::string& version) {
  return pattern.empty() || fnmatch(pattern.c_str(), version.c_str(), 0) == 0 ||
         fnmatch((pattern + "[.-]*").c_str(), version.c_str(), 0) == 0;
}

bool has_trace_of_qgpu(const Examination& node) { return node.has("/proc/qgpu") || node.has("/sys/module/qgpu"); }

void guess_gpu(const Examination& node, NvidiaSpec& gpu) {
  gpu.default_runtime = false;
  gpu.cdi = has_cdi(node) && node.containerd->default_handler() != gpu_handler(node);
}

void examine_gpu(const std::string& runtime, const NvidiaSpec& gpu, Examination& node) {
  const Strings addresses = nvidia_cards(*node.facts.files);
  const std::string loaded = loaded_driver(*node.facts.files);
  const bool brings_toolkit = !gpu.toolkit.packages.empty() || !gpu.toolkit.artifacts.empty();
  const bool may_load = loaded.empty() && !gpu.modules.empty() && !node.has("/sys/module/nouveau");
  node.add(runtime, "cards", Due::BeforeChange, cards(addresses));
  node.add(runtime, "driver", may_load ? Due::AfterChange : Due::BeforeChange, driver(node, gpu, loaded, addresses));
  if (!loaded.empty()) node.add(runtime, "libraries", Due::ForLabel, libraries(node, loaded));
  node.add(runtime, "toolkit", brings_toolkit ? Due::AfterChange : Due::BeforeChange, toolkit(node, gpu));
  node.add(runtime, "handler", Due::AfterChange, handler(node, gpu));
  if (gpu.cdi) node.add(runtime, "cdi", Due::AfterChange, cdi(node));
  node.add(runtime, "device-links", Due::ForLabel, device_links(node));
  node.add(runtime, "no-cube", Due::BeforeChange, no_cube(node));
}

}  // namespace nodesmith
