// How functions fail. Library code returns errors; only the top of a program prints them.
#pragma once

#include <tl/expected.hpp>

#include <string>
#include <string_view>
#include <vector>

#include "base/reason.h"

namespace nodesmith {

/// An error or a warning. None of its texts may hold a secret.
struct Problem {
  Reason reason = Reason::IoError;
  std::string place;    ///< A document's file, line and field, or a file or unit on the node.
  std::string message;  ///< The cause.
  std::string hint;     ///< What to do about it.
  /// Those that an OwnerConflict is between, or that a RebootRequired is for. It is not stored.
  std::vector<std::string> owners;

  /// "place: message (hint)"
  [[nodiscard]] std::string text() const;
  bool operator==(const Problem&) const = default;
};
using Problems = std::vector<Problem>;

/// Appends those of `more` that are not there yet.
void add_problems(Problems& problems, const Problems& more);

/// An error, with the step that it ended.
struct Fault {
  Problem problem;
  std::string step;
  std::vector<std::string> log;  ///< The last lines of the failing unit's journal, or of the failing command's output.

  /// "[Reason] at the step ...: place: message (hint)", and then the log.
  [[nodiscard]] std::string text() const;
  bool operator==(const Fault&) const = default;
};

template <class T>
class [[nodiscard]] Result : public tl::expected<T, Problem> {
 public:
  using tl::expected<T, Problem>::expected;
};
using Status = Result<void>;
using Failure = tl::unexpected<Problem>;

Failure fail(Reason reason, std::string place, std::string message, std::string hint = {});

/// The failure that `errno` describes: "cannot ACTION: No space left on device".
Failure fail_errno(std::string_view place, std::string_view action);

template <class T>
T unwrap(Result<T>&& result) {
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace nodesmith

/// Yields the value of a Result, or returns its problem from the calling function.
#define TRY(...) NODESMITH_TRY(NODESMITH_PASTE(tried_, __COUNTER__), __VA_ARGS__)
#define NODESMITH_PASTE(a, b) NODESMITH_PASTE_EXPANDED(a, b)
#define NODESMITH_PASTE_EXPANDED(a, b) a##b
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is declared here.
#define NODESMITH_TRY(name, ...)                                     \
  ({                                                                 \
    auto name = (__VA_ARGS__);                                       \
    if (!name) return ::nodesmith::Failure(std::move(name).error()); \
    ::nodesmith::unwrap(std::move(name));                            \
  })
// NOLINTEND(bugprone-macro-parentheses)
