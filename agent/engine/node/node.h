// The target of a command: a running node, or a folder that stands for one.
#pragma once

#include <optional>
#include <string>

#include "hostexec/command.h"
#include "hostexec/node_root.h"
#include "hostexec/systemd.h"
#include "render/node/facts.h"

namespace nodesmith {

struct Node {
  NodeRoot root;
  std::optional<SystemdBus> bus;              ///< Only a running node has one.
  std::optional<Version> containerd_version;  ///< Given for a folder, which cannot be asked.
  std::string architecture;                   ///< The same. Empty for this machine's.

  /// The node whose PID 1 is visible. Moves this process into its network, IPC and UTS namespaces, for the probes and
  /// the sysctls.
  static Result<Node> open_host();
  static Result<Node> open_folder(const std::string& folder);

  [[nodiscard]] bool live() const { return bus.has_value(); }
  [[nodiscard]] const Systemd* systemd() const { return bus ? &*bus : nullptr; }
  /// On the node; for a folder, on this machine.
  [[nodiscard]] Finished run(const Command& command) const;
  [[nodiscard]] std::string boot_id() const;

  /// Finds the daemons and their units. `kubelet_unit` counts where no kubelet runs. The facts refer to this Node.
  Result<Facts> facts(const std::optional<std::string>& kubelet_unit) const;
  /// Adds what only preflight needs.
  Status add_kubelet_facts(Facts& facts) const;
};

}  // namespace nodesmith
