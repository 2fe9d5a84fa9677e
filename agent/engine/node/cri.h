// Asks containerd over CRI how it is, and for images. The unit can be active while the CRI plugin has failed to load.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

namespace nodesmith {

struct CriStatus {
  bool runtime_ready = false;
  bool network_ready = false;
  std::optional<Strings> handlers;  ///< Nothing if the answer does not tell.
};

/// Nothing if containerd answers, but has no CRI. `socket` is a path of this process's. Problems have no place.
/// The handlers come with containerd's whole config, which takes a slow node a while to print and to read.
Result<std::optional<CriStatus>> ask_cri(const std::string& socket, bool with_handlers);

/// The pods whose sandboxes run, as "NAMESPACE/NAME". Those that name no runtime class are under "".
Result<std::map<std::string, Strings>> cri_pods_by_handler(const std::string& socket);

/// Empty if there is no image of this name.
Result<std::string> cri_image_id(const std::string& socket, const std::string& name);
/// As the kubelet does, so through the node's mirrors and with the credentials in its config.
Status cri_pull_image(const std::string& socket, const std::string& name, Duration timeout);

/// Reads a StatusResponse message.
Result<CriStatus> parse_cri_status(std::string_view message);

}  // namespace nodesmith
