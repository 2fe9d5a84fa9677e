// A file's change as a unified diff, with its secrets hidden.
#pragma once

#include <string>

#include "agent/engine/state/request.h"

namespace nodesmith {

/// A changed secret shows as a changed line, with the mask on both sides.
std::string unified_diff(const FileChange& change, bool colour);

}  // namespace nodesmith
