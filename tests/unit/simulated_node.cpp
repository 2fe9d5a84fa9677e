#include "tests/unit/simulated_node.h"

#include <algorithm>

namespace nodesmith {
namespace {

using Said = NodeReport::State;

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
  post_readiness();
}

void SimulatedNode::post_readiness() {
  const bool sick = std::ranges::any_of(committed, [](const auto& one) { return is_sick(one.second); });
  object.ready = dead ? PoolNode::Ready::Unknown : sick || ailing ? PoolNode::Ready::No : PoolNode::Ready::Yes;
}

void SimulatedNode::look(const std::string& profile, const std::string& revision, NodeReport& report) {
  const std::string& has = committed[profile];
  report = {.revision = revision,
            .applied = has,
            .turn = report.revision == revision ? report.turn : "",
            .needs_drain = contains(revision, "drain") || (revision == empty_revision && contains(has, "drain")),
            .needs_reboot = contains(revision, "reboot"),
            .broken = report.broken};
  if (report.has() == revision || (contains(revision, "idle") && !is_sick(has))) commit(profile, report);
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
    report.changed = true;
    if (report.needs_reboot && turn.reboot) report.state = Said::Rebooting;
  }
  if (!report.is_under_way()) running.erase(profile);
}

void SimulatedNode::run_agent(const std::string& profile, bool unlucky) {
  if (dead) return;
  if (running.contains(profile)) return go_on(profile, object.reports.at(profile), unlucky);
  std::string revision = object.skipped ? "" : object.order_for(profile).revision;
  const NodeReport* last = object.report_for(profile);
  if (revision.empty() && last != nullptr && last->is_under_way()) revision = last->revision;
  if (revision.empty() && !object.skipped) revision = committed[profile];
  if (!is_among(profile, object.enrolled) || revision.empty()) return;
  NodeReport& report = object.reports[profile];
  if (report.revision != revision || report.is_under_way()) {
    look(profile, revision, report);
  } else if (object.turn && may_take(*object.turn, profile, report)) {
    report.state = Said::Changing;
    report.turn = object.turn->id;
    running[profile] = revision;
  }
  report.repair = object.order_for(profile).repair;
}

void SimulatedNode::replace_pod(const std::string& profile, bool pool_exists) {
  if (dead) return;
  std::erase_if(object.agents, [&](const AgentPod& pod) { return pod.profile == profile; });
  if (pool_exists && is_among(profile, object.enrolled)) return object.agents.push_back({profile});
  running.erase(profile);
}

void SimulatedNode::drift(const std::string& profile) {
  const auto report = object.reports.find(profile);
  if (report != object.reports.end() && report->second.state == Said::Applied && !report->second.applied.empty())
    report->second.state = Said::Waiting;
}

}  // namespace nodesmith
