// Decides which scripts run, and which are taken back.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/state/ledger.h"

namespace nodesmith {

constexpr Duration check_timeout = 1min;

/// `environment` is the script's.
Finished run_script_check(const Node& node, const std::string& check,
                          const std::map<std::string, std::string>& environment);

/// A warning for each script that has asked for a reboot during this boot, and for kernel arguments that wait for one.
Problems owed_reboots(const Ledger& ledger, const std::string& boot_id);
/// Whether one of those is the owner's.
bool owes_reboot(const Ledger& ledger, const std::string& owner, const std::string& boot_id);

}  // namespace nodesmith
