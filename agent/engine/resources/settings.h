// Kernel modules, sysctls, and whether units run.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/resources/plan_draft.h"
#include "agent/engine/resources/progress.h"
#include "agent/engine/state/plan.h"

namespace nodesmith {

/// "sysctl vm.swappiness". The ledger has its record under this name.
std::string place_of(const Setting& setting);

/// Also settles which of the units in `plan.effects` restart.
Status plan_settings(const Node& node, PlanDraft& draft, const std::vector<Resources>& wanted, Plan& plan);

/// Loads and unloads modules, and writes sysctls. The plan's ledger gets the originals that only now can be read.
Status change_kernel(const Node& node, Plan& plan, Progress& progress, Problems& warnings);

}  // namespace nodesmith
