#include <algorithm>

#include "render/checks/checks.h"
#include "render/runtimes/runtime.h"

namespace nodesmith {
namespace {

Strings cpu_flags(const std::string& cpuinfo) {
  const auto start = cpuinfo.find("\nflags");
  if (start == std::string::npos) return {};
  return split(single_spaced(cpuinfo.substr(start, cpuinfo.find('\n', start + 1) - start)), ' ');
}

}  // namespace

Check::Due due_unless_loaded(const ProfileSpec& profile, std::string_view prefix) {
  const bool loads =
      std::ranges::any_of(profile.host.kernel_modules, [&](const auto& name) { return name.starts_with(prefix); });
  return loads ? Check::Due::AfterChange : Check::Due::BeforeChange;
}

void Examination::add(std::string runtime, std::string name, Check::Due due, Finding finding) {
  checks.push_back(
      {std::move(runtime), std::move(name), finding.verdict, std::move(finding.seen), std::move(finding.remedy), due});
}

bool Examination::has(const std::string& path) const { return facts.files->exists(path); }

bool Examination::has_program(const std::string& path) const {
  return nodesmith::has_program(*facts.files, path).value_or(false);
}

std::string Examination::text(const std::string& path) const { return facts.files->text(path); }

Strings Examination::names(const std::string& folder) const { return facts.files->list(folder).value_or(Strings()); }

std::string Examination::of_handler(const std::string& handler, const TomlKey& key) const {
  return containerd ? containerd->string(config_key::handler(handler, key)) : "";
}

Strings Examination::handlers() const { return containerd ? containerd->handlers() : Strings(); }

Finding Examination::virtualisation() const {
  if (has("/dev/kvm")) return passes("/dev/kvm is there");
  const std::string elsewhere = "use bare metal, or an instance type with nested virtualisation";
  if (facts.architecture == "arm64") {
    return fails("there is no /dev/kvm, so the kernel was not started in hypervisor mode (EL2), or lacks KVM",
                 "turn on virtualisation in the firmware; if the node is a virtual machine, " + elsewhere);
  }
  const Strings flags = cpu_flags('\n' + text("/proc/cpuinfo"));
  for (const auto& [flag, module] : {std::pair{"vmx", "kvm_intel"}, {"svm", "kvm_amd"}}) {
    if (!is_among(flag, flags)) continue;
    return fails(
        cat("there is no /dev/kvm, although the CPU has ", flag),
        cat("add ", module, " to kernelModules; if that does not load, turn on virtualisation in the firmware"));
  }
  if (is_among("hypervisor", flags))
    return fails("there is no /dev/kvm: the node is a virtual machine whose CPU has neither vmx nor svm", elsewhere);
  return fails(cat("there is no /dev/kvm", flags.empty() ? "" : ", and the CPU has neither vmx nor svm"),
               "turn on virtualisation in the firmware");
}

Finding Examination::handler(const std::string& name) const {
  if (!containerd) return fails(containerd.error().text(), "mend containerd's config");
  if (const auto file = containerd->cri_disabled_by())
    return fails(*file + " turns CRI off", "take cri out of its disabled_plugins");
  const std::string type = of_handler(name, {"runtime_type"});
  if (type.empty()) return fails(cat(containerd->path, " has no handler ", name), "apply a profile with this runtime");
  return passes(cat("containerd has the handler ", name, ", of type ", type));
}

}  // namespace nodesmith
