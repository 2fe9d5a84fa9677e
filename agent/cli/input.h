// Reads the documents that -f names.
#pragma once

#include "render/spec/owner.h"

namespace nodesmith {

/// A folder gives its *.yaml, *.yml and *.json files, in name order. "-" is standard input.
Result<Input> load_input(const Strings& paths);

}  // namespace nodesmith
