#include "render/distributions/distributions.h"

#include <algorithm>
#include <array>

namespace nodesmith {
namespace {

struct Distribution {
  std::string_view name;
  std::string_view unit;     ///< What the names of its units start with.
  std::string_view folder;   ///< A path that only it makes.
  std::string_view instead;  ///< Where it takes its own settings.
};

constexpr std::array<Distribution, 4> distributions = {{
    {"k3s", "k3s", "/var/lib/rancher/k3s/agent", "config.toml.tmpl, registries.yaml and kubelet-arg"},
    {"RKE2", "rke2", "/var/lib/rancher/rke2/agent", "config.toml.tmpl, registries.yaml and kubelet-arg"},
    {"k0s", "k0s", "/etc/k0s/containerd.toml", "containerd.d and worker profiles"},
    {"MicroK8s", "snap.microk8s", "/var/snap/microk8s/current/args", "its args folder"},
}};

}  // namespace

Status refuse_if_bundled(const Facts& facts, std::string_view program) {
  const Daemon* daemon = facts.running(program);
  for (const auto& bundle : distributions) {
    const bool runs =
        std::ranges::any_of(facts.daemons, [&](const Daemon& any) { return any.unit.starts_with(bundle.unit); });
    // Its folder may be a leftover, so that counts only where no other kubelet runs.
    if (runs || (facts.running("kubelet") == nullptr && TRY(facts.files->stat(bundle.folder)).exists())) {
      return fail(
          Reason::UnsupportedDistribution, cat(program),
          cat("this node runs ", bundle.name, ", which writes the configuration of ", program, " anew at each start"),
          cat("configure it through ", bundle.instead));
    }
  }
  if (daemon != nullptr && daemon->unit == "docker.service") {
    return fail(Reason::UnsupportedDistribution, cat(program),
                "Docker starts this containerd, with a config of its own making", "run containerd as a service");
  }
  return {};
}

}  // namespace nodesmith
