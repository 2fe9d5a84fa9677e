#include "agent/daemon/outline.h"

#include <algorithm>
#include <ranges>

#include "agent/pool/report_text.h"

namespace nodesmith {

std::string outline_of(const Fault& fault) {
  // In a unit's journal, systemd's own lines follow the program's, and each names the unit.
  const auto lines = std::views::reverse(fault.log);
  const auto own =
      std::ranges::find_if(lines, [&](const std::string& line) { return !contains(line, fault.problem.place); });
  return fit_for_report(fault.problem.text() + (own == lines.end() ? "" : " | " + *own));
}

std::string outline_of(const Plan& plan) {
  Strings parts;
  for (const auto& change : plan.files) parts.push_back(cat(change.verb(), ' ', change.path));
  for (const auto& step : plan.steps()) parts.push_back(step.action);
  for (const auto& unit : plan.effects.restart) parts.push_back("restart " + unit);
  if (plan.needs_drain) parts.insert(parts.begin(), "drain");
  return parts.empty() ? "nothing to do" : fit_for_report(join(parts, ", "));
}

}  // namespace nodesmith
