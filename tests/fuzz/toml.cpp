#include "tests/fuzz/splices.h"

namespace nodesmith {
namespace {

std::string toml_beside(const std::string& text, const Strings& key) {
  std::string others;
  for (const auto& [leaf, value] : expect_value(TomlFile::parse(text, "f"), "an edited file is TOML").leaves()) {
    if (!is_within(leaf, key)) others += cat(toml_key_text(leaf), " = ", value, '\n');
  }
  return others;
}

/// Features set the leaves of a table one by one.
std::optional<std::string> toml_leaf(std::string_view value) {
  const auto file = TomlFile::parse(cat("v = ", value), "f");
  if (!file || !file->leaves().contains({"v"})) return std::nullopt;
  return file->canonical({"v"});
}

}  // namespace

void fuzz_toml(std::string_view input) {
  check_splices({KeyFormat::Toml, toml_beside, toml_leaf}, input);

  const std::string text(cut_at(input, "\n").first);
  if (!is_utf8(text)) return;
  const auto file = TomlFile::parse(cat(toml_key_text({text}), " = ", toml_string(text)), "f");
  expect_same(expect_value(file, "any text can be a key and a string").string({text}), text, "a string reads back");
}

}  // namespace nodesmith
