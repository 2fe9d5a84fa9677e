#include "agent/engine/state/request.h"

#include <algorithm>

namespace nodesmith {

bool only_plans(const Request& request) {
  return std::ranges::any_of(request.owners, [](const Owner& owner) { return owner.profile.mode == Mode::Plan; });
}

int Report::exit_code() const {
  if (ending == Ending::UndoFailed) return about(Reason::UndoFailed).exit_code;
  return errors.empty() ? 0 : std::max(1, about(errors.front().problem.reason).exit_code);
}

}  // namespace nodesmith
