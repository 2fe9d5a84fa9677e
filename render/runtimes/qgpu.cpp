// qGPU. TKE brings its manager to the nodes that we label, and that hands out shares of the cards.
#include <algorithm>

#include "render/runtimes/fields.h"
#include "render/runtimes/nvidia.h"

namespace nodesmith {
namespace {

struct QgpuSpec : NvidiaSpec {
  static constexpr bool has_runtime_class = false;

  struct Combination {
    std::string kernel;  ///< Patterns. An empty one takes any.
    std::string driver;
  };

  std::string schedule_policy = "best-effort";
  std::vector<Combination> allowed;
  std::string version_file = "/proc/qgpu/version";

  [[nodiscard]] std::vector<Advertisement> advertisements() const override;
  void examine(const ProfileSpec& profile, Examination& node) const override;
};

Codec<SharedRuntimeSpec> qgpu_codec() {
  using Combination = QgpuSpec::Combination;
  const auto combination = object<Combination>({
      field("kernel", &Combination::kernel, verbatim(version_pattern), "A pattern for `uname -r`. Default: any."),
      field("driver", &Combination::driver, verbatim(version_pattern),
            "A pattern for the loaded driver. Default: any."),
  });
  Fields<QgpuSpec> fields;
  inherit(fields, gpu_fields());
  fields.push_back(field("schedulePolicy", &QgpuSpec::schedule_policy,
                         verbatim(one_of({"best-effort", "fixed-share", "burst-share"})),
                         "`best-effort` (default), `fixed-share` or `burst-share`."));
  fields.push_back(
      field("allowed", &QgpuSpec::allowed, list_of(combination), "The node must match one. Default: any."));
  fields.push_back(field("versionFile", &QgpuSpec::version_file, verbatim(node_path),
                         "Where qGPU's module shows its version. Default `/proc/qgpu/version`."));
  return handler_runtime_codec<QgpuSpec>(std::move(fields), [](const Cursor& cursor, QgpuSpec& qgpu) -> Status {
    if (qgpu.is_default() || qgpu.cdi) return {};
    return cursor.invalid("qGPU's pods name no runtime class, so they would get no card",
                          "turn on defaultRuntime or cdi");
  });
}

std::string tke(std::string_view name) { return cat("tke.cloud.tencent.com/", name); }

std::vector<Advertisement> QgpuSpec::advertisements() const {
  Advertisement advertisement = advertisement_named("qgpu", *this);
  advertisement.smoke_names_class = false;
  advertisement.enabling = {{"qgpu-device-enable", "enable"}, {tke("qgpu-schedule-policy"), schedule_policy}};
  advertisement.allocatable = {qgpu_core, qgpu_memory};
  advertisement.shown = {{tke("qgpu.memory-unit"), "memory unit"}};
  advertisement.smoke_limits = {{qgpu_core, "10"}, {qgpu_memory, "1"}};
  advertisement.sharing = {qgpu_memory, tke("qgpu.memory-unit")};
  return {advertisement};
}

Finding judge_combination(const QgpuSpec& qgpu, const std::string& kernel, const std::string& driver) {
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

void QgpuSpec::examine(const ProfileSpec& /*profile*/, Examination& node) const {
  examine_gpu("qgpu", *this, node);
  const std::string driver = loaded_driver(*node.facts.files);
  node.add("qgpu", "combination", driver.empty() ? Check::Due::AfterChange : Check::Due::BeforeChange,
           judge_combination(*this, single_spaced(node.text("/proc/sys/kernel/osrelease")), driver));
  // It comes with the manager, and so only after the label.
  const std::string version = single_spaced(node.text(version_file));
  node.add("qgpu", "module", Check::Due::ForLabel,
           version.empty()
               ? warns("there is no " + version_file, "see whether qgpu-manager runs here, or set qgpu.versionFile")
               : passes("qGPU's version is " + escaped(version)));
}

RuntimeGuess guess_qgpu(const Examination& node) {
  if (!has_trace_of_qgpu(node)) return {};
  const auto qgpu = std::make_shared<QgpuSpec>();
  guess_gpu(node, *qgpu);
  return {qgpu, true};
}

}  // namespace

const Runtime qgpu_runtime = {.name = "qgpu",
                              .about = "Shared and whole cards, through qGPU.",
                              .codec = qgpu_codec,
                              .rivalry = {{same_card, usual_spec<QgpuSpec>}},
                              .allocates = true,
                              .guess = guess_qgpu};

}  // namespace nodesmith
