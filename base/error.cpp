#include "base/error.h"

#include <cerrno>
#include <cstring>

#include "base/text.h"

namespace nodesmith {

std::string Problem::text() const {
  return cat(place, place.empty() ? "" : ": ", message, hint.empty() ? "" : cat(" (", hint, ")"));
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
