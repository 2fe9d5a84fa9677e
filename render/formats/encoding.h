// Text as Windows saves it.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace nodesmith {

/// By its byte order mark, which PowerShell and Notepad always write.
bool is_utf16(std::string_view bytes);

/// Converts UTF-16. All other bytes stay as they are. `name` is the file's, for problems.
Result<std::string> as_utf8(std::string_view bytes, std::string_view name);

}  // namespace nodesmith
