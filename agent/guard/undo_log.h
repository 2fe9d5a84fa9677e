// All that it takes to put a node back, written before a change touches it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "agent/guard/attempt.h"
#include "base/clock.h"
#include "hostexec/node_root.h"

namespace nodesmith {

/// The log holds no content. Each old file stays beside its successor under a second name, so that an undo is only
/// renames, which need no free space and bring back the very same inode.
struct UndoLog {
  struct File {
    std::string path;
    bool existed = false;
    std::string fingerprint;  ///< Of what we put there.
  };

  struct Unit {
    enum class Was : std::uint8_t { Running, Stopped, Failing };
    std::string name;
    Was was = Was::Running;
    bool restart = false;  ///< Otherwise it only has to keep running.
    Strings stale_state;   ///< Files that it must not find when it starts with other settings.
  };

  Attempt attempt;
  Duration step_timeout = 2min;
  /// Until this is set, nothing of the node's has been replaced. From then on, the reload and the restarts are owed.
  bool switched = false;
  std::vector<File> files;
  Strings new_folders;    ///< Outermost first. They go on an undo.
  Strings spent_folders;  ///< Innermost first. They go on the commit, if they are empty.
  bool reload = false;
  std::vector<Unit> units;  ///< In the order of their restarts.

  /// The hidden names, beside `files[index]`, of its old and its new version.
  [[nodiscard]] std::string old_name(std::size_t index) const;
  [[nodiscard]] std::string new_name(std::size_t index) const;
};

/// Tells our content from someone else's. It need not withstand an attacker, and the guard has no OpenSSL.
std::string fingerprint_of(const FileState& state);

/// Nothing if there is none at `path`, which is one of its three places.
Result<std::optional<UndoLog>> read_undo_log(const NodeFiles& node, const std::string& path);

Status write_undo_log(const NodeRoot& root, const UndoLog& log);

}  // namespace nodesmith
