// The text of a script.
#pragma once

#include <string>

#include "base/text.h"

namespace nodesmith {

/// Without the byte order mark and the carriage returns that an editor may have added. One with a binary payload, such
/// as a self-extracting installer, stays as it is.
std::string clean_script(std::string text);

/// The program of its `#!` line, and the one argument that may follow. Empty if it has no such line.
Strings shebang_of(std::string_view text);

}  // namespace nodesmith
