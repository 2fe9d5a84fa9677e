// What must hold for edits to a file that others write too, whatever its format.
#pragma once

#include <optional>

#include "render/formats/keyed_file.h"
#include "tests/fuzz/fuzz.h"

namespace nodesmith {

struct SpliceFormat {
  KeyFormat format;
  /// All that a file means, but for what is at or under `key`.
  std::string (*beside)(const std::string& text, const Strings& key);
  /// A value from the input, in the form that a feature would give it. Nothing if none would.
  std::optional<std::string> (*canonical)(std::string_view value);
};

/// The input has up to three edits, an empty line, and the file. "a/b=1" sets a key, and "a/b" takes it out.
void check_splices(const SpliceFormat& format, std::string_view input);

}  // namespace nodesmith
