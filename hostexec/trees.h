// A file, or a folder with all that is in it. Links are never followed.
#pragma once

#include <string>

#include "hostexec/node_root.h"

namespace nodesmith {

/// It is no error if there is none. It stops at a mount point, with an error, and deletes nothing under that.
/// Like `remove_file`, it is durable only after `sync_folder`.
Status remove_tree(const NodeRoot& root, const std::string& path);

/// Changes when any name, kind, mode, owner, size, link target or file's modification second does. It reads no
/// content, and does not depend on the name of `path` itself. Empty if there is nothing at `path`.
/// The paths in `skipped`, which are within it, count as not there.
Result<std::string> tree_fingerprint(const NodeRoot& root, const std::string& path, const Strings& skipped = {});

/// Gives each name under the folder `staged` the SELinux label of the same name under `path`, which it is to replace. A
/// new name gets that of its folder. It does nothing unless `path` is a folder with a label, and is durable.
Status copy_labels(const NodeRoot& root, const std::string& path, const std::string& staged);

/// What tells a folder from its siblings, whatever it is renamed to. Empty if there is no folder at `path`.
Result<std::string> folder_identity(const NodeRoot& root, const std::string& path);

}  // namespace nodesmith
