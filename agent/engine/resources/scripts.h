// Decides which scripts run, and which are taken back.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/state/plan.h"

namespace nodesmith {

constexpr Duration check_timeout = 1min;

/// Adds a task for each of an owner's scripts that is due, and gives the owner's records as they will be. It runs the
/// scripts' checks.
Result<std::vector<ScriptRecord>> plan_scripts(const Node& node, const Resources& wanted, const Ledger& before,
                                               Plan& plan);

/// For the scripts of `before` that `plan.ledger` no longer has: a task for each undo, and a warning for each other.
void plan_dropped_scripts(const Node& node, const Ledger& before, Plan& plan);

/// `environment` is the script's.
Finished run_script_check(const Node& node, const std::string& check,
                          const std::map<std::string, std::string>& environment);

/// A warning for each script that has asked for a reboot during this boot.
Problems owed_reboots(const Ledger& ledger, const std::string& boot_id);

/// "script NAME of OWNER"
std::string script_place(const std::string& name, const std::string& owner);

}  // namespace nodesmith
