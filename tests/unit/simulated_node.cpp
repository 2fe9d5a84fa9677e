#include "tests/unit/simulated_node.h"

#include <algorithm>

namespace nodesmith {
namespace {

using Said = NodeReport::State;

bool is_under_way(const NodeReport& report) {
  return report.state == Said::Changing || report.state == Said::Rebooting;
}

bool may_take(const Turn& turn, const std::string& profile, const NodeReport& report) {
  const bool wants = report.state != Said::Applied || (report.needs_reboot && turn.reboot);
  return wants && turn.state == Turn::State::Granted && turn.profile == profile && turn.revision == report.revision &&
         turn.id != report.turn;
}

}  // namespace

void SimulatedNode::commit(const std::string& profile, NodeReport& report) {
  committed[profile] = report.applied = report.revision == empty_revision ? "" : report.revision;
  report.state = Said::Applied;
  report.needs_drain = report.broken = false;
  report.needs_reboot = awaiting_reboot.contains(profile);
}

void SimulatedNode::look(const AgentPod& pod, NodeReport& report) {
  const std::string& has = committed[pod.profile];
  report = {
      .revision = pod.revision,
      .applied = has,
      .turn = report.turn,
      .needs_drain = contains(pod.revision, "drain") || (pod.revision == empty_revision && contains(has, "drain")),
      .needs_reboot = contains(pod.revision, "reboot"),
      .broken = report.broken};
  if (has == pod.revision || contains(pod.revision, "idle")) commit(pod.profile, report);
}

void SimulatedNode::go_on(const std::string& profile, NodeReport& report, bool unlucky) {
  const Turn turn = object.turn.value_or(Turn());
  if (report.state == Said::Rebooting) {
    awaiting_reboot.clear();
    commit(profile, report);
  } else if (is_bad(report.revision)) {
    report.state = Said::Failed;
    report.reason = "KubeletUnhealthy";
    report.broken = unlucky;
  } else {
    if (report.needs_reboot) awaiting_reboot.insert(profile);
    if (report.revision == empty_revision) awaiting_reboot.erase(profile);
    commit(profile, report);
    report.changed = report.changed || !turn.startup;
    if (report.needs_reboot && turn.reboot) report.state = Said::Rebooting;
  }
  if (!is_under_way(report)) running.erase(profile);
}

void SimulatedNode::run_agent(const AgentPod& pod, bool unlucky) {
  if (object.ready == PoolNode::Ready::Unknown) return;
  if (const auto change = running.find(pod.profile); change != running.end()) {
    if (change->second == pod.revision) go_on(pod.profile, object.reports.at(pod.profile), unlucky);
    return;
  }
  if (!is_among(pod.profile, pod.revision == empty_revision ? object.reverting : object.profiles)) return;
  NodeReport& report = object.reports[pod.profile];
  if (report.revision != pod.revision || is_under_way(report)) {
    look(pod, report);
  } else if (object.turn && may_take(*object.turn, pod.profile, report)) {
    report.state = Said::Changing;
    report.turn = object.turn->id;
    running[pod.profile] = pod.revision;
  }
}

void SimulatedNode::replace_pods(const std::string& profile, const Pool* pool) {
  if (object.ready == PoolNode::Ready::Unknown) return;
  Strings revisions;
  if (pool != nullptr && pool->matches(object)) revisions.push_back(pool->revision);
  if (pool != nullptr && is_among(profile, object.reverting)) revisions.emplace_back(empty_revision);
  std::erase_if(object.agents, [&](const AgentPod& pod) { return pod.profile == profile; });
  for (const auto& revision : revisions) object.agents.push_back({profile, revision});
  if (running.contains(profile) && !is_among(running.at(profile), revisions)) running.erase(profile);
}

void SimulatedNode::drift(const std::string& profile) {
  const auto report = object.reports.find(profile);
  if (report != object.reports.end() && report->second.state == Said::Applied && !report->second.applied.empty())
    report->second.state = Said::Waiting;
}

}  // namespace nodesmith
