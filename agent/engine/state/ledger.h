// What nodesmith manages on a node, for whom, and what was there before. docs/develop/formats.md has the stored format.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/engine/state/health.h"
#include "agent/guard/attempt.h"
#include "agent/guard/job.h"
#include "hostexec/node_root.h"
#include "render/expr/expression.h"
#include "render/features/resources.h"

namespace nodesmith {

struct RevisionRecord {
  std::string documents;    ///< The owner's essence.
  std::int64_t serial = 0;  ///< Revisions that came in one change share it, and later ones have higher ones.
  Outcomes expressions;
  bool operator==(const RevisionRecord&) const = default;
};

struct ScriptRecord {
  std::string name;
  std::string digest;
  std::string boot_id;  ///< In which it was last due.
  Phase phase = Phase::Before;
  bool ran = false;     ///< Otherwise its check has always passed.
  bool reboot = false;  ///< It has asked for one, in that boot.
  std::optional<Job> undo;
  bool operator==(const ScriptRecord&) const = default;
};

struct OwnerRecord : RevisionRecord {
  /// Ends the revision of a pool that the node has left, once another has taken over some of it.
  static constexpr std::string_view partial_suffix = "-partial";

  std::string revision;
  std::string applied;                  ///< When the revision was.
  std::vector<RevisionRecord> earlier;  ///< Oldest first.
  Strings rolled_back_from;             ///< Revisions, since the last apply.
  std::string boot_id;                  ///< In which the expressions ran.
  std::vector<ScriptRecord> scripts;
  Strings packages;
  Strings runtimes;     ///< The names of its advertisements.
  bool pooled = false;  ///< A pool's agent has applied it.
  std::vector<HealthCheck> health_checks;
  std::vector<Expectation> expectations;
  std::optional<KernelArgs> kernel_args;
  std::string distribution;  ///< The one that its profile states.
  std::string containerd;    ///< The release that was given for a folder.
  std::string release;       ///< Of the nodesmith that last found the node as it would make it. Empty for 0.1.

  [[nodiscard]] bool is_partial() const { return revision.ends_with(partial_suffix); }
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
  Strings key;
  std::optional<std::string> value;
  bool secret = false;
  Effects effects;
  KeyUndo undo;
  /// Those of `owners` that only need it to have some value, and the one that it has while it has no others.
  Strings defaulting;
  std::optional<std::string> default_value;
  bool operator==(const KeyRecord&) const = default;
};

/// A file in which some keys are ours.
struct SharedRecord {
  std::vector<KeyRecord> keys;            ///< In the order in which they were first set.
  std::string seed;                       ///< What we created it as, if we did.
  std::optional<unsigned> original_mode;  ///< While a secret key keeps it private.
  KeyFormat format = KeyFormat::Toml;
  bool is_copy = false;  ///< As its keys say.
  std::string written;   ///< Its text as we left it, if the distribution writes it anew in a spelling of its own.
  bool operator==(const SharedRecord&) const = default;
};

struct InstallRecord {
  Strings owners;
  std::string input_digest;  ///< A digest of all that it was made from.
  std::string fingerprint;   ///< What `tree_fingerprint` gave then.
  Effects effects;
  std::string original;  ///< Where what stood at its path before is kept. Empty if nothing did.
  Strings drop_ins;      ///< Paths within it, which the fingerprint leaves out.
  std::string listing;   ///< The file with the `TreeListing` of what we put in a folder. Release 0.1 kept none.
  bool operator==(const InstallRecord&) const = default;
};

struct SettingRecord {
  Strings owners;
  Setting setting;
  std::optional<std::string> original;
  bool operator==(const SettingRecord&) const = default;
};

struct ImageRecord {
  struct Name {
    std::string id;
    std::string original;  ///< The image that had this name before. Empty if none did.
    bool operator==(const Name&) const = default;
  };

  Strings owners;
  std::map<std::string, Name> names;  ///< Those that we gave. None for an image that the node had pulled already.
  bool operator==(const ImageRecord&) const = default;
};

/// Kernel arguments that get one boot.
struct BootTrial {
  std::string id;
  std::string boot_id;  ///< In which it was set up.
  KernelArgs wanted;
  /// By owner, the revisions to go back to if it fails. Empty for an owner that was not there.
  std::map<std::string, std::string> before;
  std::optional<Health> health;  ///< When it was set up.
  bool passed = false;
  bool failed = false;  ///< And the history says so.
  std::string trouble;  ///< The last thing that was found wrong in its boot.
  bool operator==(const BootTrial&) const = default;
};

/// The boot loader's default entry.
struct BootRecord {
  std::string own;      ///< Its arguments without our work.
  std::string written;  ///< As we left them.
  KernelArgs proven;    ///< What makes the one of the other.
  std::optional<BootTrial> trial;
  /// The boot in which these owners have changed what the next one gets.
  std::string reboot_in;
  Strings reboot_for;
  bool operator==(const BootRecord&) const = default;
};

struct Ledger {
  static constexpr std::size_t most_attempts = 50;
  static constexpr std::size_t most_earlier_revisions = 5;

  std::map<std::string, OwnerRecord> owners;
  std::map<std::string, FileRecord> files;
  std::map<std::string, SharedRecord> shared;
  std::map<std::string, InstallRecord> installs;
  std::map<std::string, SettingRecord> settings;  ///< By their places, as are the images.
  std::map<std::string, ImageRecord> images;
  Strings folders;               ///< Those that we created, sorted.
  std::vector<Attempt> history;  ///< Oldest first.
  std::optional<BootRecord> boot;

  /// Null if there is none.
  [[nodiscard]] const BootTrial* trial() const { return boot && boot->trial ? &*boot->trial : nullptr; }
  [[nodiscard]] BootTrial* trial() { return boot && boot->trial ? &*boot->trial : nullptr; }
  /// Of all the files and folders that it has a record of.
  [[nodiscard]] Strings paths() const;
  /// That of the first owner that states one. Or empty.
  [[nodiscard]] std::string stated_distribution() const;
  /// Adds to the history, unless the attempt is there.
  void remember(const Attempt& attempt);
  bool operator==(const Ledger&) const = default;
};

std::string print_ledger(const Ledger& ledger);
Result<Ledger> parse_ledger(const std::string& text);

/// With its paths as they are now, if a folder has been moved and linked to.
/// Empty for a node that has none. An undone change that has not entered the stored history yet is in this one.
Result<Ledger> read_ledger(const NodeFiles& node);

/// For a change to the ledger alone. Needs the lock.
Status write_ledger(const NodeRoot& root, const Ledger& ledger);

}  // namespace nodesmith
