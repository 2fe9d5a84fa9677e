// JSON Schemas for editors, from the tables that the parser uses.
#pragma once

#include <string>

#include "base/error.h"

namespace nodesmith {

/// Draft 7, for a whole document. It knows fields and their types, and passes all that `validate` does; the rules about
/// values are only there.
Result<std::string> json_schema(const std::string& kind);

}  // namespace nodesmith
