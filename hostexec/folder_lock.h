// An exclusive lock on a folder. It needs no file, and ends with its descriptor or its process.
#pragma once

#include <string>

#include "hostexec/node_root.h"

namespace nodesmith {

/// Does not wait. The result is not valid if someone else holds the lock, or if there is no such folder.
Result<Fd> try_lock_folder(const NodeRoot& root, const std::string& folder);

}  // namespace nodesmith
