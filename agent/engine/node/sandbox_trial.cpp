#include "agent/engine/node/sandbox_trial.h"

namespace nodesmith {
namespace {

Failure no_sandbox(std::string_view why) { return fail(Reason::SandboxFailed, "a trial sandbox", std::string(why)); }

/// A sandbox on the node's network gets neither of these, and any other would need a CNI that knows its pod.
Status try_namespaces(const Node& node) {
  const Finished finished = node.run({{"unshare", "--net", "--uts", "true"}});
  // That is its status when the kernel refuses. A node may also lack the program.
  if (finished.status != 1) return {};
  return no_sandbox(cat("it cannot have a network of its own: unshare ", finished.explanation()));
}

Status try_once(const Cri& cri, const std::string& socket, const std::string& cgroup_parent, Duration timeout) {
  const auto id = cri.run_sandbox(socket, cgroup_parent, timeout);
  if (!id) return no_sandbox(id.error().message);
  // An image that is not a pause image starts too, and ends at once.
  pause_for(100ms);
  const bool ready = cri.is_sandbox_ready(socket, *id).value_or(false);
  // The kubelet removes each sandbox that is not one of its pods, and may have been first.
  std::ignore = cri.remove_sandbox(socket, *id);
  return ready ? Status() : no_sandbox("it starts, and ends at once");
}

}  // namespace

Status try_sandbox(const Node& node, const ContainerdSetup& containerd, Duration patience) {
  // The kubelet's clean-up may end one before we have looked, but hardly each.
  constexpr int most_tries = 3;
  TRY(try_namespaces(node));
  const std::string socket = TRY(node.root.outside(containerd.socket()));
  const std::string cgroup_parent = containerd.cgroup_driver() == "systemd" ? "system.slice" : "";
  const Moment deadline = now() + patience;
  for (int tries = 1;; ++tries, pause_for(500ms)) {
    Status started = try_once(*node.cri, socket, cgroup_parent, time_until(deadline) + 1ms);
    if (started || tries == most_tries || time_until(deadline) < 1s) return started;
  }
}

}  // namespace nodesmith
