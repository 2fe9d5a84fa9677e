// The error of a QEMU that cannot add CPUs to a running Kata sandbox, as a node's log has it.
#pragma once

#include <optional>
#include <string>

#include "agent/engine/node/node.h"
#include "render/node/containerd_setup.h"
#include "render/runtimes/check.h"

namespace nodesmith {

struct HotplugErrors {
  std::string source;      ///< "the journal", or a path. Empty if a folder has no log.
  std::string unreadable;  ///< Why not all of it was read.
  std::size_t count = 0;
  std::optional<WallTime> last;  ///< Nothing if no line tells its time for sure.
};

/// The newest lines of containerd, the kubelet and Kata: this boot's in the journal, or for a folder in its syslog.
HotplugErrors find_hotplug_errors(const Node& node, const Facts& facts);

/// When a config or a drop-in of a Kata handler was last written. With no such handler, containerd's own config.
std::optional<WallTime> kata_configured_at(const Node& node, const ContainerdSetup& containerd);

/// Pure. `others` tell whether a remedy is in place.
Check judge_hotplug(const HotplugErrors& errors, const Checks& others, std::optional<WallTime> configured,
                    WallTime time);

}  // namespace nodesmith
