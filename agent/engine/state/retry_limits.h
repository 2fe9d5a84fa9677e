// What keeps the agent from loops: a failed revision is held, and repairs of one file are few. All of it follows from
// the ledger's history, so it outlasts the agent's pod.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/engine/state/request.h"

namespace nodesmith {

/// Changes whenever any of the owners' revisions does.
std::string input_digest(const std::vector<Owner>& owners);

/// Why the agent must not try this input again, if it must not. A passing fault, such as a full disk, holds it only
/// when it has struck three times after scripts or restarts were due. A single change that a reboot cut off does not.
std::optional<Problem> hold_on(const std::string& input, const Ledger& ledger, const std::string& boot_id);

/// Why the agent must not repair this file, or other place, again, if it must not. The next apply that changes
/// something lifts it.
std::optional<Problem> end_of_repairs(const std::string& path, const Ledger& ledger);

/// That, or any other reason to leave this drift to a person.
std::optional<Problem> bar_to_repair(const FileChange& change, const Ledger& ledger);

}  // namespace nodesmith
