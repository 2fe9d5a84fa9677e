// What keeps the agent from loops: a failed revision is held, and repairs of one file are few. All of it follows from
// the ledger's history, so it outlasts the agent's pod.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/engine/request.h"

namespace nodesmith {

/// Changes whenever any of the owners' revisions does.
std::string input_digest(const std::vector<Owner>& owners);

/// Why the agent must not try this input again, if it must not. A failure of the node's, such as a full disk, holds
/// nothing. Nor does a single change that a reboot cut off.
std::optional<Problem> hold_on(const std::string& input, const Ledger& ledger, const std::string& boot_id);

/// Why the agent must not repair this file again, if it must not. The next apply that changes something lifts it.
std::optional<Problem> end_of_repairs(const std::string& path, const Ledger& ledger);

}  // namespace nodesmith
