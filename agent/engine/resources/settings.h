// Kernel modules, sysctls, and whether units run.
#pragma once

#include <string>

#include "agent/engine/state/ledger.h"

namespace nodesmith {

/// Whether an owner says that the unit is to run, or that it is not.
bool has_declared_state(const Ledger& ledger, const std::string& unit);

}  // namespace nodesmith
