// What nodesmith manages on a node, for whom, and what was there before. docs/ledger.md has the stored format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/guard/attempt.h"
#include "hostexec/node_root.h"
#include "render/expr/expression.h"
#include "render/features/resources.h"
#include "render/formats/toml_splice.h"

namespace nodesmith {

struct RevisionRecord {
  std::string documents;    ///< The owner's essence.
  std::int64_t serial = 0;  ///< Revisions that came in one change share it, and later ones have higher ones.
  Outcomes expressions;
  bool operator==(const RevisionRecord&) const = default;
};

struct OwnerRecord : RevisionRecord {
  std::string revision;
  std::string applied;                         ///< When the revision was.
  std::vector<RevisionRecord> earlier;         ///< Oldest first.
  Strings rolled_back_from;                    ///< Revisions, since the last apply.
  std::string boot_id;                         ///< In which the expressions ran.
  std::map<std::string, std::string> scripts;  ///< Those that have run: their places, by their digests.
  std::vector<HealthCheck> health_checks;
  bool operator==(const OwnerRecord&) const = default;
};

/// A file that is ours whole.
struct FileRecord {
  Strings owners;
  FileState original;
  WholeFile wanted;  ///< With the SHA-256 of its content in place of the content.
  bool operator==(const FileRecord&) const = default;
};

struct KeyRecord {
  Strings owners;
  TomlKey key;
  std::optional<std::string> value;
  bool secret = false;
  Effects effects;
  TomlUndo undo;
  bool operator==(const KeyRecord&) const = default;
};

/// A TOML file in which some keys are ours.
struct SharedRecord {
  std::vector<KeyRecord> keys;            ///< In the order in which they were first set.
  std::string seed;                       ///< What we created it as, if we did.
  std::optional<unsigned> original_mode;  ///< While a secret key keeps it private.
  bool operator==(const SharedRecord&) const = default;
};

struct Ledger {
  static constexpr std::size_t most_attempts = 50;
  static constexpr std::size_t most_earlier_revisions = 5;

  std::map<std::string, OwnerRecord> owners;
  std::map<std::string, FileRecord> files;
  std::map<std::string, SharedRecord> shared;
  Strings folders;               ///< Those that we created, sorted.
  std::vector<Attempt> history;  ///< Oldest first.

  /// Adds to the history, unless the attempt is there.
  void remember(const Attempt& attempt);
  bool operator==(const Ledger&) const = default;
};

std::string print_ledger(const Ledger& ledger);
Result<Ledger> parse_ledger(const std::string& text);

/// Empty for a node that has none. An undone change that has not entered the stored history yet is in this one.
Result<Ledger> read_ledger(const NodeFiles& node);

/// For a change to the ledger alone. Needs the lock.
Status write_ledger(const NodeRoot& root, const Ledger& ledger);

}  // namespace nodesmith
