// The process between us and a command. It enters the node, and adopts the command's orphans so that it can end them.
#pragma once

#include <sys/types.h>

#include <array>

#include "hostexec/command.h"

namespace nodesmith {

/// Call it right after `fork`. `descriptors` become 0 to 3, and only the first three reach the command. It exits with
/// the command's status. On SIGTERM, or the death of `caller`, it kills the command's whole tree.
[[noreturn]] void supervise(const Command& command, Place place, pid_t caller, const std::array<int, 4>& descriptors);

/// A status from `waitpid` as a shell would give it.
int exit_status_of(int wait_status);

}  // namespace nodesmith
