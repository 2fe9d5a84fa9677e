// k0s. One unit starts both daemons, with configs that it writes at each start. Their commands are known from their
// processes, which is enough to probe them.
#include "render/distributions/kind.h"

namespace nodesmith {
namespace {

bool is_k0s(const Facts& facts) { return is_in_charge(facts, "k0s", "/etc/k0s/containerd.toml"); }

Status describe_k0s(const Facts& facts, Distribution& k0s) {
  const bool controls = facts.files->exists("/etc/systemd/system/k0scontroller.service");
  const std::string unit = controls ? "k0scontroller.service" : "k0sworker.service";
  k0s.kubelet = {.unit = unit, .set_through = "a worker profile in the cluster"};
  k0s.containerd = {.unit = unit, .set_through = "a file in /etc/k0s/containerd.d"};
  return {};
}

}  // namespace

const DistributionKind k0s_kind{"k0s", is_k0s, describe_k0s};

}  // namespace nodesmith
