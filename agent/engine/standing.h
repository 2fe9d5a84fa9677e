// How a node stands, from its ledger and its files alone. Takes no lock, runs nothing and writes nothing.
#pragma once

#include <optional>
#include <vector>

#include "agent/engine/ledger.h"
#include "agent/engine/sketch.h"

namespace nodesmith {

struct Standing {
  Ledger ledger;
  std::optional<Attempt> unfinished;  ///< Running now, or waiting for its undo.
  std::vector<Drift> drift;           ///< Not looked for while a change is unfinished.

  /// The last attempt, if it failed.
  [[nodiscard]] const Attempt* last_failure() const;
  /// What an owner manages: paths, and "PATH: KEY" for keys in shared files.
  [[nodiscard]] Strings resources_of(const std::string& owner) const;
};

Result<Standing> read_standing(const NodeFiles& node);

}  // namespace nodesmith
