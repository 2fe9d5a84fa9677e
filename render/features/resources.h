// The closed set of things that the engine can compare, apply and undo.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/node_files.h"
#include "render/formats/toml_file.h"
#include "render/node/facts.h"
#include "render/node/overlay.h"
#include "render/spec/spec.h"

namespace nodesmith {

/// What must follow when a resource's content changes.
struct Effects {
  bool reload = false;  ///< systemd reads its units again.
  Strings restart;

  void add(const Effects& more);
  bool operator==(const Effects&) const = default;
};

/// A file or link that is ours whole. A mode or an account that is not given stays as it is on the node.
struct WholeFile {
  std::string path;
  std::string content;
  Effects effects;
  bool is_link = false;
  std::optional<unsigned> mode;
  std::optional<std::uint32_t> uid;
  std::optional<std::uint32_t> gid;
  bool free_form = false;  ///< We would not recognise a secret in it, so a diff shows it only if all may read it.
  bool operator==(const WholeFile&) const = default;
};

/// One key in a TOML file that others write too.
struct SharedKey {
  std::string path;
  TomlKey key;
  std::optional<std::string> value;  ///< Canonical TOML; nothing if the key must not be there.
  Effects effects;
  bool secret = false;  ///< The file is for root alone while it holds this key.
  std::string seed;     ///< What the file starts as, if the node has none.
};

struct Resources {
  std::string owner;
  std::vector<WholeFile> files;
  std::vector<SharedKey> keys;
  std::vector<ScriptSpec> scripts;
  Problems warnings;
};

/// What a feature works with. `node` shows the node without what these owners did to it before, so a feature gives
/// the same resources at every run, and with the whole files that features have declared so far.
struct Workbench {
  Overlay& node;
  const Facts& facts;
  Resources& resources;

  /// Declares the file that `file.path` leads to, or with `replace_link` whatever stands at that path itself.
  Status declare(WholeFile file, bool replace_link = false) const;
  void warn(Reason reason, std::string place, std::string message, std::string hint = {}) const;
};

}  // namespace nodesmith
