// The static programs that ship beside nodesmith, and that it copies to a node.
#pragma once

#include <string>

#include "base/error.h"

namespace nodesmith {

std::string own_program_path(const std::string& name);

/// Its bytes. If it is missing, the problem has this `reason`.
Result<std::string> own_program(const std::string& name, Reason reason);

}  // namespace nodesmith
