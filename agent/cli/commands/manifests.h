// `nodesmith manifests`.
#pragma once

#include <string>

#include "agent/cli/arguments.h"

namespace nodesmith {

/// YAML documents, or a JSON `List`. Logs the input's warnings.
Result<std::string> manifests_output(const Arguments& arguments);

}  // namespace nodesmith
