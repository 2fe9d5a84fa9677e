#include "agent/engine/readback/verdicts.h"

#include <algorithm>
#include <set>

namespace nodesmith {
namespace {

/// Those of a reading's owners that the plan is about.
Strings planned_owners(const Reading& reading, const Plan& plan) {
  Strings owners = reading.owners;
  std::erase_if(owners, [&](const std::string& owner) { return !plan.owners.contains(owner); });
  return owners;
}

bool is_new_setting(const Reading& reading, const Ledger& before, const Plan& plan) {
  return std::ranges::any_of(plan.changing, [&](const std::string& owner) {
    const auto record = before.owners.find(owner);
    return is_among(owner, reading.owners) &&
           (record == before.owners.end() || std::ranges::count(record->second.expectations, reading.wanted) == 0);
  });
}

Problems unverified_among(const Readings& readings, const Plan& plan) {
  std::map<std::string, Strings> names_by_cause;
  for (const auto& reading : readings) {
    if (reading.state == Reading::State::Unverified && !planned_owners(reading, plan).empty())
      names_by_cause[reading.why].push_back(reading.wanted.name);
  }
  Problems problems;
  for (const auto& [why, names] : names_by_cause) problems.push_back({Reason::Unverified, some_of(names), why});
  return problems;
}

}  // namespace

Problems losing_settings(const Node& node, Plan& plan) {
  const Overlay files = node_after(node.root, plan);
  Problems problems;
  std::set<std::string> lost_already;
  const bool changes_files = !plan.files.empty() || !plan.installs.empty();
  const Readings present = predict_settings(plan.ledger, plan.facts);
  for (const auto& reading : present) {
    const auto changes = [&](const std::string& owner) { return is_among(owner, plan.changing); };
    if (!reading.wins && std::ranges::none_of(reading.owners, changes)) lost_already.insert(reading.wanted.name);
  }
  for (const auto& reading : changes_files ? predict_settings(plan.ledger, plan.facts.with(files)) : present) {
    if (reading.wins) continue;
    if (lost_already.contains(reading.wanted.name)) {
      plan.overridden_before.push_back(reading.wanted.name);
      if (!planned_owners(reading, plan).empty()) plan.not_in_effect.push_back(reading.problem("is"));
      continue;
    }
    // What is given back is how the node was before nodesmith.
    (plan.action == Action::Remove ? plan.warnings : problems).push_back(reading.problem("would be"));
  }
  return problems;
}

void restart_stale_daemons(const Node& node, const Ledger& before, Plan& plan) {
  if (!node.live()) return;
  Readings readings = predict_settings(plan.ledger, plan.facts);
  const auto restarts = [&](const std::string& unit) { return is_among(unit, plan.effects.restart); };
  std::erase_if(readings, [&](const Reading& one) {
    return planned_owners(one, plan).empty() ||
           (one.wanted.of == Expectation::Of::Kubelet && restarts(plan.facts.kubelet_unit)) ||
           (one.wanted.of == Expectation::Of::Containerd && restarts(plan.facts.containerd_unit));
  });
  read_back(node, plan.facts, readings);
  // Otherwise the transaction reads all back.
  const bool is_idle = !plan.touches_node();
  if (is_idle) plan.unverified = unverified_among(readings, plan);
  for (const auto& reading : readings) {
    const bool is_lost = reading.state == Reading::State::Overridden && reading.wins && reading.stale_unit.empty();
    if (is_lost && is_idle) plan.not_in_effect.push_back(reading.problem("is"));
    // A doubt is worth one restart, when the setting first comes.
    const bool is_due = reading.state == Reading::State::Overridden || is_new_setting(reading, before, plan);
    if (reading.stale_unit.empty() || !is_due || restarts(reading.stale_unit)) continue;
    plan.operations.push_back(
        {{reading.wanted.name, "restart " + reading.stale_unit, reading.why, planned_owners(reading, plan)},
         Operation::Stage::Units});
    plan.effects.add({.reload = reading.wanted.of == Expectation::Of::Systemd, .restart = {reading.stale_unit}});
  }
}

Status require_in_effect(const Node& node, const Plan& plan, Problems& warnings) {
  // The daemons are other processes now.
  Facts facts = TRY(node.facts(plan.facts.distribution.name, plan.facts.kubelet_unit));
  if (plan.installs.empty()) {
    facts.containerd_version = plan.facts.containerd_version;
    facts.kubelet_version = plan.facts.kubelet_version;
  } else {
    TRY(node.add_kubelet_facts(facts));
  }
  Readings readings = predict_settings(plan.ledger, facts);
  std::erase_if(readings, [&](const Reading& one) { return is_among(one.wanted.name, plan.overridden_before); });
  read_back(node, facts, readings);

  for (const auto& reading : readings) {
    const bool is_planned = !planned_owners(reading, plan).empty();
    if (reading.state != Reading::State::Overridden) continue;
    // Another owner's drift is not this change's doing.
    if (is_planned || (!reading.wins && plan.action != Action::Remove)) return Failure(reading.problem("is"));
  }
  add_problems(warnings, unverified_among(readings, plan));
  return {};
}

}  // namespace nodesmith
