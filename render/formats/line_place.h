// How a problem names a line of a text.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/text.h"

namespace nodesmith {

/// "NAME:LINE", or "line LINE" for a text without a name, such as one in a document's field.
std::string line_place(std::string_view name, std::integral auto line) {
  return cat(name, name.empty() ? "line " : ":", line);
}

}  // namespace nodesmith
