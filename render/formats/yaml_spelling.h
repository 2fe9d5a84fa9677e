// What a YAML scalar means, and how to write a value so that the kubelet reads it as it was meant.
#pragma once

#include <string>
#include <string_view>

#include "render/formats/yaml.h"

namespace nodesmith {

/// A scalar or a null as JSON. Equal numbers get equal text. `.inf` and `.nan`, which JSON lacks, become strings.
std::string scalar_json(const Yaml& value);

/// The habits of a file, which new text follows.
struct YamlStyle {
  bool json = false;
  std::string line_end = "\n";
  std::string step = "  ";  ///< What each level adds to the indent.
  std::string list_step;    ///< What a block list adds to the indent of its key.
  std::string space = " ";  ///< After a colon or a comma, between brackets.

  /// A key or a string, in quotes unless it is safe without.
  [[nodiscard]] std::string word(std::string_view text) const;
  /// On one line.
  [[nodiscard]] std::string flow(const Yaml& value) const;
  /// In brackets with a line for each item, for a key at `indent`.
  [[nodiscard]] std::string spread(const Yaml& value, const std::string& indent) const;
  /// All that follows the colon of a key at `indent`. A value with items starts with a line end.
  [[nodiscard]] std::string block(const Yaml& value, const std::string& indent) const;
};

}  // namespace nodesmith
