// The words in an agent's report. A Node's annotations have little room, and all who can read Nodes see them.
#pragma once

#include <string>

#include "agent/engine/ledger.h"
#include "agent/engine/plan.h"

namespace nodesmith {

/// Masked, printable and cut to length.
std::string fit_for_report(const std::string& text, std::size_t longest = 600);
/// With the last line of the program that failed.
std::string outline_of(const Fault& fault);
std::string outline_of(const Plan& plan);

}  // namespace nodesmith
