// Processes, and what /proc says of them. `system` is any view of files that has a /proc.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/node_files.h"

namespace nodesmith {

struct Process {
  pid_t pid = 0;
  std::string name;
  pid_t parent = 0;
  std::int64_t started = 0;  ///< In ticks since boot. With it, a pid that is used again is another process.
};

/// Nothing if it has ended.
std::optional<Process> find_process(const NodeFiles& system, pid_t pid);
std::vector<Process> all_processes(const NodeFiles& system);

/// Empty if there is no /proc, as in a folder.
std::string boot_id_of(const NodeFiles& system);

Strings command_line_of(const NodeFiles& system, pid_t pid);

/// One of this process's environment. Empty if it is not set.
std::string own_variable(const std::string& name);

/// A command line as exec takes it. It points into `words`.
std::vector<char*> argument_vector(Strings& words);

/// The service of the node's own systemd that the process belongs to. Empty for one in a container or a user's session.
std::string service_of(const NodeFiles& system, pid_t pid);

}  // namespace nodesmith
