#include "tests/fuzz/splices.h"

#include <algorithm>
#include <ranges>

namespace nodesmith {
namespace {

struct Edit {
  Strings key;
  std::optional<std::string> value;
  KeyUndo undo;
};

std::vector<Edit> edits_in(std::string_view lines, const SpliceFormat& format) {
  constexpr std::size_t most_edits = 3;
  constexpr std::size_t most_names = 8;
  std::vector<Edit> edits;
  for (const auto& line : split(lines, '\n')) {
    if (edits.size() == most_edits || !is_utf8(line)) break;
    const auto [name, value] = cut_at(line, "=");
    const Edit edit{split(name, '/'), value.empty() ? std::nullopt : format.canonical(value)};
    // A block is named after its owner, and no feature takes one out.
    const bool fits =
        format.format == KeyFormat::Blocks ? is_word(name, ".-_") && edit.value : edit.key.size() <= most_names;
    // The planner never takes out what an edit has set: it takes that edit back, or refuses the two as a conflict.
    const bool takes_ours =
        format.format == KeyFormat::Toml && !edit.value && std::ranges::any_of(edits, [&](const Edit& earlier) {
          return earlier.value && is_within(earlier.key, edit.key);
        });
    if (fits && !takes_ours && (edit.value || value.empty())) edits.push_back(edit);
  }
  return edits;
}

void check_edit(const KeyedFile& before, const KeyedFile& after, const Edit& edit, const SpliceFormat& format) {
  const auto value = expect_value(after.value(edit.key), "an edited key can be read");
  expect_same(value.value_or("(none)"), edit.value.value_or("(none)"), "an edited key has its value");
  expect_same(format.beside(after.text(), edit.key), format.beside(before.text(), edit.key),
              "an edit changes no other key");
  KeyedFile again = after;
  expect_value(again.set(edit.key, edit.value), "an edit can be made again");
  expect_same(again.text(), after.text(), "an edit that is made again changes no byte");
}

}  // namespace

void check_splices(const SpliceFormat& format, std::string_view input) {
  const auto [lines, text] = cut_at(input, "\n\n");
  auto file = KeyedFile::parse(format.format, std::string(text), "f");
  if (!file) return;
  std::vector<std::pair<Edit, std::string>> made;
  for (Edit& edit : edits_in(lines, format)) {
    const KeyedFile before = *file;
    const auto undo = file->set(edit.key, edit.value);
    if (!undo) {
      expect_same(file->text(), before.text(), "a refused edit changes no byte");
      continue;
    }
    check_edit(before, *file, edit, format);
    edit.undo = *undo;
    made.emplace_back(edit, before.text());
  }
  for (const auto& [edit, before] : std::views::reverse(made)) {
    expect_value(file->restore(edit.key, edit.undo), "an edit can be taken back");
    if (format.format == KeyFormat::Blocks && edit.undo.original) {
      // Only the lines of a block that was there are kept, and not their ends.
      expect_same(format.beside(file->text(), {""}), format.beside(before, {""}),
                  "taking an edit back gives the old lines");
      return;
    }
    expect_same(file->text(), before, "taking an edit back gives the bytes from before it");
  }
}

}  // namespace nodesmith
