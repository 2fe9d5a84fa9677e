// Reads those files of a node that are parsed.
#pragma once

#include <optional>
#include <string>

#include "base/node_files.h"

namespace nodesmith {

/// As `NodeFiles::read`, but refuses a file that is far larger than any config. Parsed, it would take much more.
Result<std::optional<std::string>> read_bounded(const NodeFiles& files, const std::string& path);

/// The same for a file that may be edited in place, which UTF-16 rules out.
Result<std::optional<std::string>> read_config_text(const NodeFiles& files, const std::string& path);

}  // namespace nodesmith
