// What is mounted on a node.
#pragma once

#include <string>
#include <vector>

#include "base/node_files.h"

namespace nodesmith {

struct NodeMount {
  std::string point;
  Strings options;  ///< Its own, and its file system's.
};

/// As PID 1 sees them, so a later one may cover an earlier one. A folder has none.
Result<std::vector<NodeMount>> mounts_of(const NodeFiles& node);

}  // namespace nodesmith
