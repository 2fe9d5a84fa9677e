// Settings that fight each other, so that the kubelet exits when it starts. They are judged on the node as it will be
// after its next restart and boot, which no probe of a change gets to see.
#include <array>

#include "render/checks/boot_state.h"
#include "render/checks/checks.h"
#include "render/features/kernel.h"

namespace nodesmith {
namespace {

struct KubeletRule {
  /// Each way in which the node breaks it.
  Result<Strings> (*faults)(const KubeletSetup& kubelet, const NodeFiles& node);
  const char* hint;
};

Result<Strings> swap_faults(const KubeletSetup& kubelet, const NodeFiles& node) {
  if (!kubelet.is_on("failSwapOn").value_or(true)) return Strings();
  Strings faults = TRY(swap_at_boot(node));
  for (auto& source : faults) source += " turns swap on, and the kubelet has failSwapOn";
  return faults;
}

Result<Strings> kernel_default_faults(const KubeletSetup& kubelet, const NodeFiles& node) {
  Strings faults;
  if (!kubelet.is_on("protectKernelDefaults").value_or(false)) return faults;
  const auto sysctls = TRY(sysctls_at_boot(node));
  for (const auto& [name, value, is_kernels_default] : kubelet_sysctls) {
    const auto set = sysctls.find(name);
    if (set == sysctls.end() ? is_kernels_default : set->second.value == value) continue;
    faults.push_back(
        cat("protectKernelDefaults demands ", name, " = ", value, ", and ",
            set == sysctls.end() ? "no file sets that at boot" : cat(set->second.file, " sets ", set->second.value)));
  }
  return faults;
}

Result<Strings> image_threshold_faults(const KubeletSetup& kubelet, const NodeFiles& /*node*/) {
  const auto low = parse_integer(kubelet.field("imageGCLowThresholdPercent").text).value_or(80);
  const auto high = parse_integer(kubelet.field("imageGCHighThresholdPercent").text).value_or(85);
  if (low < high) return Strings();
  return Strings{
      cat("imageGCLowThresholdPercent is ", low, ", which is not below the imageGCHighThresholdPercent of ", high)};
}

Result<Strings> grace_period_faults(const KubeletSetup& kubelet, const NodeFiles& /*node*/) {
  Strings faults;
  for (const auto& signal : kubelet.field("evictionSoft").items) {
    const std::string threshold = kubelet.field("evictionSoft")[signal.key].text;
    // The kubelet takes both ends as "off".
    if (!is_among(threshold, {"", "0%", "100%"}) && kubelet.field("evictionSoftGracePeriod")[signal.key].text.empty())
      faults.push_back(cat("evictionSoft has ", signal.key, ", and evictionSoftGracePeriod does not"));
  }
  return faults;
}

constexpr auto kubelet_rules = std::to_array<KubeletRule>({
    {swap_faults, "set failSwapOn to false in the kubelet's config, or leave swap off"},
    {kernel_default_faults, "give that value under the profile's sysctls, or turn protectKernelDefaults off"},
    {image_threshold_faults, "set both; their defaults are 80 and 85"},
    {grace_period_faults, "give each soft threshold a grace period"},
});

}  // namespace

Result<Problems> check_kubelet_rules(const Facts& facts) {
  const KubeletSetup kubelet = TRY(load_kubelet(facts));
  Problems problems;
  if (kubelet.service.command.empty() && kubelet.configs.empty()) return problems;
  for (const auto& rule : kubelet_rules) {
    for (const auto& fault : TRY(rule.faults(kubelet, *facts.files)))
      problems.push_back(
          {Reason::SettingsConflict, facts.kubelet_unit, cat(fault, ", so the kubelet would not start"), rule.hint});
  }
  return problems;
}

}  // namespace nodesmith
