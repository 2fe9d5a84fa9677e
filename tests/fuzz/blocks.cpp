#include "tests/fuzz/splices.h"

namespace nodesmith {
namespace {

/// Those that are not blank.
std::string lines_beside(const std::string& text, const Strings& key) {
  std::string lines;
  bool inside = false;
  for (const auto& raw : split(text, '\n')) {
    const std::string_view line = trim(raw);
    if (line == "# BEGIN nodesmith " + key.front()) inside = true;
    if (!inside && !line.empty()) lines += cat(line, '\n');
    if (line == "# END nodesmith " + key.front()) inside = false;
  }
  return lines;
}

/// As in /etc/hosts, with a comma for each line end.
std::optional<std::string> host_lines(std::string_view value) {
  return is_word(value, " .:-,") ? std::optional(replace_all(cat(value, ','), ",", "\n")) : std::nullopt;
}

}  // namespace

void fuzz_blocks(std::string_view input) { check_splices({KeyFormat::Blocks, lines_beside, host_lines}, input); }

}  // namespace nodesmith
