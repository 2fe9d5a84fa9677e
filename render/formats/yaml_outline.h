// Where each key and value of a YAML file starts and ends. yaml-cpp tells only where some of them start.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "render/formats/yaml.h"

namespace nodesmith {

enum class YamlForm : std::uint8_t { Single, Alias, BlockList, FlowList, BlockMap, FlowMap };

/// Byte offsets of a value and, in a mapping, of its key.
struct YamlSpan {
  YamlForm form = YamlForm::Single;
  std::string key;
  std::size_t start = 0;          ///< Of the key.
  std::size_t after_colon = 0;    ///< 0 for the document.
  std::size_t begin = 0;          ///< Of the value, past its anchor and tag.
  std::size_t head_end = 0;       ///< Where a comment about the key may start: before a value on lines of its own.
  std::size_t end = 0;            ///< Past the value's last character that is not blank.
  std::vector<YamlSpan> members;  ///< Those that are written in a mapping: "<<", and not what it merges.

  [[nodiscard]] const YamlSpan* find(std::string_view name) const;
};

/// Follows `tree`, which is the first document of `text`, through the text. Fails with `CannotSplice` at the forms that
/// it does not know, such as "? key". An empty document is a block mapping without members.
Result<YamlSpan> outline_yaml(std::string_view text, const std::string& name, const Yaml& tree);

/// Of the line that holds `at`. The byte order mark is not part of the first line, nor CR or LF of any.
std::size_t start_of_line(std::string_view text, std::size_t at);
std::size_t end_of_line(std::string_view text, std::size_t at);

/// The first offset from `at` on that is neither blank nor in a comment.
std::size_t next_yaml_token(std::string_view text, std::size_t at);

}  // namespace nodesmith
