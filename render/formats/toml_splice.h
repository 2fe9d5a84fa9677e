// Edits to a TOML file that leave every other byte alone. Each result is parsed again, and must equal the old tree
// plus exactly the change; otherwise the edit is refused.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "render/formats/toml_file.h"

namespace nodesmith {

/// What it takes to put a key back as it was.
struct TomlUndo {
  /// Text that `toml_edit` replaced when it took a key out.
  struct Patch {
    std::string before;
    std::string after;
    bool operator==(const Patch&) const = default;
  };

  std::optional<std::string> original;  ///< The value as it was spelt; nothing if the key was not there.
  std::vector<Patch> patches;
  bool operator==(const TomlUndo&) const = default;
};

struct TomlEdited {
  TomlFile file;
  TomlUndo undo;
};

/// Sets `key` to `value`, which is TOML text. With no value, takes the key or table out by turning its lines into
/// comments. A file that already says so is returned unchanged.
Result<TomlEdited> toml_edit(const TomlFile& file, const TomlKey& key, const std::optional<std::string>& value);

/// Takes an edit back, also after other edits, ours or anyone's. With none in between, the bytes are the original ones.
Result<TomlFile> toml_restore(const TomlFile& file, const TomlKey& key, const TomlUndo& undo);

}  // namespace nodesmith
