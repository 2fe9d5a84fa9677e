// Whether a running node can start a pod. containerd may serve CRI, and the kubelet be Ready, while none can start.
#pragma once

#include "agent/engine/node/node.h"
#include "render/node/containerd_setup.h"

namespace nodesmith {

/// Starts a sandbox and removes it, with no CNI. `patience` is for all tries together.
Status try_sandbox(const Node& node, const ContainerdSetup& containerd, Duration patience);
/// The most that it takes beyond its patience.
constexpr Duration sandbox_trial_overrun = 1min;

}  // namespace nodesmith
