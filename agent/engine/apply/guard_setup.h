// Puts nodesmith-guard on a running node, and takes it off again.
#pragma once

#include <string>

#include "agent/engine/node/node.h"

namespace nodesmith {

/// Copies the guard from beside this program, and enables its boot unit. What is there already is not written again.
Status install_guard(const Node& node);

/// Starts a guard for one change, as a service of the node's, so that it outlives this process and its pod.
Status start_guard(const Node& node, const std::string& change);

/// Removes the guard, the ledger's folder and all else of ours. `parents` are the folders that were made for the
/// ledger. That folder goes last, so a run that is cut off can be repeated.
Status remove_own_files(const Node& node, const Strings& parents);

}  // namespace nodesmith
