// The text of a YAML or JSON file: what yaml-cpp must be given for it, and why a line of it may not parse.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"

namespace nodesmith {

/// The same documents on the same lines, as UTF-8, and spelt so that yaml-cpp reads them as kubectl does.
Result<std::string> yaml_source(std::string_view bytes, std::string_view name);

/// What is hard to see on this line or the one before it, where a parser has stopped. It never quotes them.
std::string syntax_hint(std::string_view text, int line);

/// "a no-break space", or another character in `text` that only looks like YAML's own. Empty if there is none.
std::string_view lookalike_in(std::string_view text);

}  // namespace nodesmith
