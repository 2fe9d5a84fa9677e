#include "agent/engine/request.h"

#include <algorithm>

namespace nodesmith {

int Report::exit_code() const {
  if (ending == Ending::UndoFailed) return about(Reason::UndoFailed).exit_code;
  return errors.empty() ? 0 : std::max(1, about(errors.front().problem.reason).exit_code);
}

}  // namespace nodesmith
