// Sets one key of a YAML or JSON file, and leaves every other byte alone.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/text.h"
#include "render/formats/yaml.h"

namespace nodesmith {

// A key is the names that lead to it through mappings. A value is JSON in the form that `typed_json` gives. `name` is
// the file's, for problems. Only the first document of a file counts.

/// Compact JSON with sorted keys. A scalar without quotes has the type that YAML 1.1 gives it.
std::string typed_json(const Yaml& value);

/// Nothing if the file has no such key.
Result<std::optional<std::string>> yaml_value(const std::string& text, const std::string& name, const Strings& key);

struct YamlEdited {
  std::string text;
  /// All that `yaml_restore` needs to know. It is stored on nodes, so its form must stay readable.
  std::string undo;
};

/// Adds the mappings that the key lacks. With no `value`, takes the key out. The result is parsed again, and is refused
/// with `CannotSplice` unless it is the old tree with exactly this change. A JSON file stays JSON.
Result<YamlEdited> yaml_edit(const std::string& text, const std::string& name, const Strings& key,
                             const std::optional<std::string>& value);

/// Gives the key what it had before the edit that `undo` is from, whatever value it has been given since. Edits of
/// other keys stay. Without any, the result is the original bytes.
Result<std::string> yaml_restore(const std::string& text, const std::string& name, const Strings& key,
                                 const std::string& undo);

}  // namespace nodesmith
