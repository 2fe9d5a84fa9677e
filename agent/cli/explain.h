// The reference, printed from the tables that the parser and the errors use.
#pragma once

#include <string>

#include "base/error.h"

namespace nodesmith {

/// A Markdown table of the fields of a kind of document, or of the reason codes.
Result<std::string> explain(const std::string& topic);

}  // namespace nodesmith
