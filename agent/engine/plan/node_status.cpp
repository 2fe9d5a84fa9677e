#include "agent/engine/plan/node_status.h"

#include <algorithm>

#include "agent/engine/plan/planner.h"
#include "agent/engine/resources/packages.h"
#include "agent/engine/resources/scripts.h"
#include "agent/engine/state/retry_limits.h"
#include "agent/guard/places.h"
#include "agent/guard/undo_log.h"
#include "hostexec/processes.h"

namespace nodesmith {

const Attempt* NodeStatus::last_failure() const {
  return ledger.history.empty() || ledger.history.back().ending == Ending::Applied ? nullptr : &ledger.history.back();
}

Strings NodeStatus::resources_of(const std::string& owner) const {
  Strings resources;
  const auto add_held = [&](const auto& records) {
    for (const auto& [place, record] : records) {
      if (is_among(owner, record.owners)) resources.push_back(place);
    }
  };
  add_held(ledger.files);
  for (const auto& [path, shared] : ledger.shared) {
    for (const auto& key : shared.keys) {
      if (is_among(owner, key.owners)) resources.push_back(cat(path, ": ", key_text(shared.format, key.key)));
    }
  }
  add_held(ledger.installs);
  add_held(ledger.settings);
  add_held(ledger.images);
  for (const auto& name : ledger.owners.at(owner).packages) resources.push_back(package_place(name));
  for (const auto& script : ledger.owners.at(owner).scripts) resources.push_back("script " + script.name);
  return resources;
}

Result<NodeStatus> read_node_status(const NodeFiles& node) {
  const auto log = TRY(read_undo_log(node, places::undo_log));
  NodeStatus status{TRY(read_ledger(node))};
  status.reboots = owed_reboots(status.ledger, boot_id_of(node));
  if (log) {
    status.unfinished = log->attempt;
    return status;
  }
  status.drift = TRY(find_drift(status.ledger, node));
  for (auto& drift : status.drift) {
    Problem& problem = drift.problem;
    if (const auto conflict = end_of_repairs(problem.place, status.ledger)) {
      problem = {conflict->reason, problem.place, cat(problem.message, "; ", conflict->message), conflict->hint};
    }
  }
  return status;
}

Status add_planned_drift(const Node& node, NodeStatus& status) {
  if (status.unfinished) return {};
  const Request request;
  Expressions expressions(node, request, /*frozen=*/true);
  for (const auto& [name, record] : status.ledger.owners) {
    const auto add = [&, &owner = name](const Problem& problem) {
      const auto same_place = [&](const Drift& known) {
        return problem.place == known.problem.place || (!problem.place.empty() && problem.place == known.unreadable_at);
      };
      if (std::ranges::none_of(status.drift, same_place)) status.drift.push_back({problem, {owner}});
    };
    const auto plan = make_plan(node, {{TRY(stored_owner(name, record))}}, status.ledger, Action::Apply, expressions);
    if (!plan) add(plan.error());
    for (const auto& change : plan ? plan->files : std::vector<FileChange>()) {
      add({Reason::Drift, change.path, cat("as the node is now, ", name, " would ", change.verb(), " it"),
           "nodesmith plan shows why"});
    }
    for (const auto& step : plan ? plan->steps() : std::vector<Step>()) {
      const auto conflict = end_of_repairs(step.place, status.ledger);
      add({conflict ? conflict->reason : Reason::Drift, step.place, step.finding, conflict ? conflict->hint : ""});
    }
  }
  return {};
}

}  // namespace nodesmith
