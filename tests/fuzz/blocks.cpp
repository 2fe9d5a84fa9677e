#include "tests/fuzz/splices.h"

namespace nodesmith {
namespace {

/// Each line that is not blank, under the label of the block that it is in.
Leaves lines_by_block(const std::string& text) {
  Leaves leaves;
  Strings open;
  for (const auto& raw : split(text, '\n')) {
    const std::string_view line = trim(raw);
    if (line.starts_with("# BEGIN nodesmith ")) open.emplace_back(cut_at(line, "nodesmith ").second);
    // What stands in a block within a block belongs to both.
    if (!line.empty() && open.size() < 2) leaves[open] += cat(line, '\n');
    if (!open.empty() && line == "# END nodesmith " + open.back()) open.pop_back();
  }
  return leaves;
}

/// As in /etc/hosts, with a comma for each line end.
std::optional<std::string> host_lines(std::string_view value) {
  return is_word(value, " .:-,") ? std::optional(replace_all(cat(value, ','), ",", "\n")) : std::nullopt;
}

}  // namespace

void fuzz_blocks(std::string_view input) { check_splices({KeyFormat::Blocks, lines_by_block, host_lines}, input); }

}  // namespace nodesmith
