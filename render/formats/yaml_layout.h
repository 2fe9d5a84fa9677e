// The bytes that replace, add or remove one member of a mapping, in the file's own layout. Nothing here checks what
// the result means.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "render/formats/yaml_outline.h"
#include "render/formats/yaml_spelling.h"

namespace nodesmith {

struct YamlPatch {
  std::size_t from = 0;
  std::size_t to = 0;
  std::string text;

  [[nodiscard]] std::string applied_to(std::string whole) const { return whole.replace(from, to - from, text); }
};

/// Every span that it takes must be a part of its own `root()`.
class YamlLayout {
 public:
  YamlLayout(std::string text, YamlSpan root);

  [[nodiscard]] const YamlSpan& root() const { return root_; }
  [[nodiscard]] bool is_json() const { return style_.json; }

  /// Keeps the key as it is spelt, and the comment on its line.
  [[nodiscard]] YamlPatch replace(const YamlSpan& map, const YamlSpan& member, const Yaml& value) const;
  /// The ways to add `member`, best first. `map` is the root or has members. `remove` takes back each of them exactly.
  [[nodiscard]] std::vector<YamlPatch> add(const YamlSpan& map, const Yaml& member) const;
  /// Leaves `{}` of a mapping that has no other member.
  [[nodiscard]] YamlPatch remove(const YamlSpan& map, const YamlSpan& member) const;

 private:
  void learn_steps(const YamlSpan& map);
  [[nodiscard]] std::string between(std::size_t from, std::size_t to) const { return text_.substr(from, to - from); }
  [[nodiscard]] std::string indent_of(std::size_t at) const { return between(start_of_line(text_, at), at); }
  [[nodiscard]] bool starts_line(std::size_t at) const { return trim(indent_of(at)).empty(); }
  [[nodiscard]] std::optional<std::size_t> line_end_before(std::size_t line) const;
  [[nodiscard]] std::size_t past_comma(const YamlSpan& member) const;
  [[nodiscard]] bool has_own_lines(const YamlSpan& member) const;
  [[nodiscard]] YamlPatch add_in_braces(const YamlSpan& map, const Yaml& member) const;
  [[nodiscard]] YamlPatch remove_lines(const YamlSpan& member) const;
  [[nodiscard]] YamlPatch remove_from_braces(const YamlSpan& map, const YamlSpan& member) const;

  std::string text_;
  YamlSpan root_;
  YamlStyle style_;
};

}  // namespace nodesmith
