// A fault or a plan in one line, for an agent's report.
#pragma once

#include <string>

#include "agent/engine/state/ledger.h"
#include "agent/engine/state/plan.h"

namespace nodesmith {

/// With the last line of the program that failed.
std::string outline_of(const Fault& fault);
std::string outline_of(const Plan& plan);

}  // namespace nodesmith
