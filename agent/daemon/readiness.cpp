#include "agent/daemon/readiness.h"

#include <algorithm>

#include "agent/engine/plan/intent.h"
#include "agent/pool/report_text.h"

namespace nodesmith {

void Readiness::follow(const Ledger& ledger) {
  const auto record = ledger.owners.find(owner_);
  runtimes_ = record == ledger.owners.end() ? Strings() : record->second.runtimes;
  facts_.reset();
  if (runtimes_.empty() || std::exchange(revision_, record->second.revision) == record->second.revision) return;
  spec_ = [&]() -> Result<RuntimesSpec> { return TRY(stored_owner(owner_, record->second)).profile.runtimes; }();
}

Result<Checks> Readiness::examine() {
  if (runtimes_.empty()) return Checks();
  if (!facts_) facts_ = TRY(node_->facts());
  return examine_runtimes({.runtimes = TRY(Result<RuntimesSpec>(spec_))}, *facts_);
}

void Readiness::report_in(NodeReport& report, const Strings& leaving) {
  constexpr std::size_t room = 2000;
  report.passing.clear();
  report.failing.clear();
  report.leaving = leaving;
  const auto examined = examine();
  const Checks checks = examined.value_or(Checks());
  for (const auto& name : runtimes_) {
    if (is_among(name, leaving)) continue;
    const auto failed = std::ranges::find_if(
        checks, [&](const Check& check) { return check.verdict == Check::Verdict::Fail && check.is_about(name); });
    std::string why_not = examined ? "" : examined.error().text();
    if (failed != checks.end()) why_not = cat(failed->name, ": ", failed->seen, " (", failed->remedy, ')');

    if (why_not.empty()) {
      report.passing.push_back(name);
    } else {
      report.failing[name] = fit_for_report(why_not, std::min<std::size_t>(400, room / runtimes_.size()));
    }
  }
}

}  // namespace nodesmith
