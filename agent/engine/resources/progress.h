// What the code for one kind of resource needs of the transaction that it works in.
#pragma once

#include <string>

#include "agent/guard/undo_log.h"

namespace nodesmith {

class Progress {
 public:
  virtual ~Progress() = default;

  /// Tells what is done next, and gives it `timeout` before the guard steps in.
  virtual Status step(const std::string& name, Duration timeout) = 0;
  /// Puts an undo action in the undo log. It may be begun once this has returned.
  virtual Status intend(UndoAction action) = 0;
};

}  // namespace nodesmith
