// Asks containerd over CRI how it is. The unit can be active while the CRI plugin has failed to load.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"

namespace nodesmith {

struct CriStatus {
  bool runtime_ready = false;
  bool network_ready = false;
  std::optional<Strings> handlers;  ///< Nothing if the answer does not tell.
};

/// Nothing if containerd answers, but has no CRI. `socket` is a path of this process's. Problems have no place.
Result<std::optional<CriStatus>> ask_cri(const std::string& socket);

/// Reads a StatusResponse message.
Result<CriStatus> parse_cri_status(std::string_view message);

}  // namespace nodesmith
