// A run of lines between two comments, in a file such as /etc/hosts.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"

namespace nodesmith {

/// The lines of the block `label`, each ending in "\n". Fails if only one of its marks is there. `name` is the file's.
Result<std::optional<std::string>> read_block(const std::string& text, const std::string& name,
                                              const std::string& label);

/// A new block goes at the end, with the file's own line ends. With no `lines`, the block goes, and its marks too.
Result<std::string> write_block(std::string text, const std::string& name, const std::string& label,
                                const std::optional<std::string>& lines);

}  // namespace nodesmith
