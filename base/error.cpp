#include "base/error.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/text.h"

namespace nodesmith {

std::string Problem::text() const {
  return cat(place, place.empty() ? "" : ": ", message, hint.empty() ? "" : cat(" (", hint, ")"));
}

std::string Fault::text() const {
  std::string whole = cat('[', about(problem.reason).name, "] ",
                          step.empty() ? "" : cat("at the step \"", step, "\": "), problem.text());
  for (const auto& line : log) whole += cat("\n  | ", line);
  return whole;
}

void add_problems(Problems& problems, const Problems& more) {
  for (const auto& problem : more) {
    if (std::ranges::find(problems, problem) == problems.end()) problems.push_back(problem);
  }
}

Failure fail(Reason reason, std::string place, std::string message, std::string hint) {
  return Failure(Problem{reason, std::move(place), std::move(message), std::move(hint)});
}

Failure fail_errno(std::string_view place, std::string_view action) {
  const int code = errno;
  return fail(code == ENOSPC || code == EDQUOT ? Reason::DiskFull : Reason::IoError, std::string(place),
              cat("cannot ", action, ": ", std::strerror(code)));
}

}  // namespace nodesmith
