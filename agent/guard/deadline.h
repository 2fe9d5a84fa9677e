// How the process that makes a change tells the guard what it is doing, and by when it will be done.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

#include "base/clock.h"
#include "hostexec/node_root.h"

namespace nodesmith {

struct Deadline {
  std::string change;  ///< The attempt's id.
  pid_t pid = 0;
  std::int64_t process_started = 0;
  Moment due;
  std::string step;
  std::string unit;  ///< The one that the step is about, if any.
};

/// Gives this process `timeout`, and some slack, for `step`. It lives in /run, so it does not outlast a boot.
Status extend_deadline(const NodeRoot& root, const std::string& change, const std::string& step, Duration timeout,
                       const std::string& unit = {});

std::optional<Deadline> read_deadline(const NodeFiles& node);

}  // namespace nodesmith
