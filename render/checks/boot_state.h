// What a node's files make of its kernel at the next boot.
#pragma once

#include <map>
#include <string>

#include "base/node_files.h"

namespace nodesmith {

struct BootSysctl {
  std::string value;
  std::string file;
};

/// By their names with dots. Of several files that set one, systemd-sysctl applies the last by name.
Result<std::map<std::string, BootSysctl>> sysctls_at_boot(const NodeFiles& node);

/// The lines of /etc/fstab and the enabled units that turn swap on.
Result<Strings> swap_at_boot(const NodeFiles& node);

}  // namespace nodesmith
