// Reports for programs. docs/reference/commands.md lists their fields, which are public: add to them, never rename.
#pragma once

#include <string>

#include "agent/cli/output/pool_view.h"
#include "agent/engine/plan/node_status.h"
#include "agent/engine/state/request.h"

namespace nodesmith {

/// Also for any command that ends in an error.
std::string report_json(const Report& report);
std::string validation_json(const Input& input);
std::string status_json(const NodeStatus& status);
std::string history_json(const Ledger& ledger);
std::string pools_json(const std::vector<PoolView>& pools, const Report& problems);

}  // namespace nodesmith
