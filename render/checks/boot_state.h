// What a node's files make of its kernel at the next boot.
#pragma once

#include "base/node_files.h"

namespace nodesmith {

/// The lines of /etc/fstab and the enabled units that turn swap on.
Result<Strings> swap_at_boot(const NodeFiles& node);

}  // namespace nodesmith
