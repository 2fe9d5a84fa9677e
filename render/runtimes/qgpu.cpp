// qGPU. TKE brings its manager to the nodes that we label, and that hands out shares of the cards.
#include <algorithm>

#include "render/runtimes/nvidia.h"

namespace nodesmith {
namespace {

std::string tke(std::string_view name) { return cat("tke.cloud.tencent.com/", name); }

std::vector<Advertisement> advertisements(const RuntimesSpec& runtimes) {
  const QgpuSpec& qgpu = runtimes.qgpu.value();
  Advertisement advertisement = advertisement_named("qgpu", qgpu);
  advertisement.smoke_names_class = false;
  advertisement.enabling = {{"qgpu-device-enable", "enable"}, {tke("qgpu-schedule-policy"), qgpu.schedule_policy}};
  advertisement.allocatable = {tke("qgpu-core"), tke("qgpu-memory")};
  advertisement.shown = {{tke("qgpu.memory-unit"), "memory unit"}};
  advertisement.smoke_limits = {{tke("qgpu-core"), "10"}, {tke("qgpu-memory"), "1"}};
  return {advertisement};
}

Finding combination(const QgpuSpec& qgpu, const std::string& kernel, const std::string& driver) {
  const std::string seen = cat("the kernel ", kernel, driver.empty() ? " with no driver" : " with the driver ", driver);
  if (qgpu.allowed.empty())
    return warns(seen + " is not compared with anything", "list what TKE supports under qgpu.allowed");
  Strings allowed;
  for (const auto& one : qgpu.allowed) {
    if (version_matches(one.kernel, kernel) && version_matches(one.driver, driver)) return passes(seen + " is allowed");
    allowed.push_back(
        cat(one.kernel.empty() ? "any kernel" : one.kernel, " with ", one.driver.empty() ? "any driver" : one.driver));
  }
  return fails(seen + " is not allowed", "qgpu.allowed has " + join(allowed, "; "));
}

void examine(const ProfileSpec& profile, Examination& node) {
  const QgpuSpec& qgpu = profile.runtimes.qgpu.value();
  examine_gpu("qgpu", qgpu, node);
  const std::string driver = loaded_driver(node);
  node.add("qgpu", "combination", driver.empty() ? Check::Due::AfterChange : Check::Due::BeforeChange,
           combination(qgpu, single_spaced(node.text("/proc/sys/kernel/osrelease")), driver));
  // It comes with the manager, and so only after the label.
  const std::string version = single_spaced(node.text(qgpu.version_file));
  node.add("qgpu", "module", Check::Due::ForLabel,
           version.empty() ? warns("there is no " + qgpu.version_file,
                                   "see whether qgpu-manager runs here, or set qgpu.versionFile")
                           : passes("qGPU's version is " + escaped(version)));
}

}  // namespace

const Runtime qgpu_runtime = {.name = "qgpu",
                              .exclusive = true,
                              .allocates = true,
                              .is_in = [](const RuntimesSpec& all) { return all.qgpu.has_value(); },
                              .advertisements = advertisements,
                              .declare =
                                  [](const Spec& spec, const RenderContext& context) {
                                    return declare_gpu(spec.runtimes.qgpu.value(), spec.host.download, context);
                                  },
                              .declare_handlers =
                                  [](const RuntimesSpec& all, ConfigDraft& draft, const RenderContext& context) {
                                    return declare_gpu_handler(all.qgpu.value(), draft, context);
                                  },
                              .examine = examine,
                              .guess =
                                  [](const Examination& node, RuntimesSpec& all) {
                                    if (has_trace_of_qgpu(node)) guess_gpu(node, all.qgpu.emplace());
                                    return all.qgpu.has_value();
                                  }};

}  // namespace nodesmith
