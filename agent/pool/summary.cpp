#include "agent/pool/summary.h"

#include <algorithm>

#include "agent/pool/turns.h"
#include "base/reason.h"

namespace nodesmith {
namespace {

using Said = NodeReport::State;

const AgentPod* agent_on(const PoolNode& node, const Pool& pool) {
  const auto found = std::ranges::find(node.agents, pool.name, &AgentPod::profile);
  return found == node.agents.end() ? nullptr : &*found;
}

std::string why_waiting(Hindrance hindrance, const Pool& pool, const PoolNode& node) {
  switch (hindrance) {
    case Hindrance::Halted:
      return "the rollout is halted";
    case Hindrance::Paused:
      return "the pool is paused";
    case Hindrance::OtherTurn:
      return cat("the node's turn is with ", node.turn->profile);
    case Hindrance::Window:
      return cat("the window is ", pool.rollout.window->text());
    case Hindrance::Canary:
      return "the canaries come first";
    case Hindrance::Budget:
      return "maxUnavailable nodes have turns";
    default:
      return "it is next";
  }
}

/// Sorts the nodes of one pool.
class Judge {
 public:
  Judge(const Pool& pool, const std::vector<PoolNode>& nodes, WallTime time)
      : pool_(&pool), pacing_(pool, nodes, time), has_outdated_(std::ranges::any_of(nodes, [&](const PoolNode& node) {
          return pool.matches(node) && pool.report_of(node) == nullptr;
        })) {}

  PoolNodeStatus status_of(const PoolNode& node) {
    PoolNodeStatus status = outcome_of(node);
    status.node = node.name;
    status.leaving = !pool_->matches(node);
    status.done = !status.leaving && is_done(*pool_, node);
    status.advertisements = advertisements_on(node, pool_->name);
    return status;
  }

  [[nodiscard]] bool has_met(Hindrance hindrance) const { return std::ranges::find(met_, hindrance) != met_.end(); }

 private:
  static PoolNodeStatus is(NodeOutcome outcome, std::string why, std::string reason = {}) {
    return {"", outcome, std::move(reason), std::move(why)};
  }

  [[nodiscard]] std::optional<PoolNodeStatus> obstacle_on(const PoolNode& node) const {
    const AgentPod* agent = agent_on(node, *pool_);
    const NodeReport* report = pool_->report_of(node);
    if (report != nullptr && report->state == Said::Rebooting) return std::nullopt;
    if (const auto& memory = pool_->memory; !memory.soaked && pool_->rollout.soak > 0s &&
                                            memory.canaries.contains(node.name) && node.ready != PoolNode::Ready::Yes)
      return is(NodeOutcome::Stuck, "it is a canary, and soaks only while it is Ready");
    // Kubernetes counts every agent that is not ready against maxUnavailable, whatever its revision.
    if (is_done(*pool_, node) && !has_outdated_ && pool_->turn_of(node) == nullptr) return std::nullopt;
    if (node.ready == PoolNode::Ready::Unknown) {
      return is(NodeOutcome::Stuck,
                cat("the node is unreachable, and holds ",
                    pool_->turn_of(node) != nullptr ? "a turn" : "up the DaemonSet", " until it is back or deleted"));
    }
    if (agent != nullptr && !agent->trouble.empty())
      return is(NodeOutcome::Stuck, "its agent does not run: " + agent->trouble);
    return std::nullopt;
  }

  PoolNodeStatus waiting(const PoolNode& node, const NodeReport& report) {
    const Hindrance hindrance = pacing_.hindrance(node);
    if (!has_met(hindrance)) met_.push_back(hindrance);
    if (hindrance == Hindrance::Halted && report.state == Said::Failed)
      return is(NodeOutcome::Failed, report.message, report.reason);
    if (hindrance != Hindrance::NoDrain) return is(NodeOutcome::Waiting, why_waiting(hindrance, *pool_, node));
    return is(NodeOutcome::Stuck, "the change needs a drain, and rollout.drain is Never",
              cat(about(Reason::DrainRequired).name));
  }

  PoolNodeStatus outcome_of(const PoolNode& node) {
    const Turn* turn = pool_->turn_of(node);
    const NodeReport* report = pool_->report_of(node);
    if (turn != nullptr && turn->state == Turn::State::Failed)
      return is(NodeOutcome::Failed, turn->message, turn->reason);
    if (turn != nullptr && report != nullptr && report->state == Said::Failed && report->turn == turn->id)
      return is(NodeOutcome::Failed, report->message, report->reason);
    if (auto obstacle = obstacle_on(node)) return *std::move(obstacle);
    if (report == nullptr && turn != nullptr) return is(NodeOutcome::Changing, "it is finishing an earlier revision");
    if (report == nullptr)
      return is(NodeOutcome::Outdated, node.reports.contains(pool_->name) ? "its agent has an earlier revision"
                                                                          : "its agent has not reported yet");
    if (report->state == Said::Refused) return is(NodeOutcome::Refused, report->message, report->reason);
    if (report->state == Said::Rebooting) return is(NodeOutcome::Rebooting, "");
    if (turn != nullptr && turn->state == Turn::State::Draining) return is(NodeOutcome::Draining, turn->message);
    if (report->state == Said::Changing) return is(NodeOutcome::Changing, report->message, report->reason);
    if (turn != nullptr) return is(NodeOutcome::Changing, "");
    if (pacing_.wants_turn(node)) return waiting(node, *report);
    return is(report->state == Said::Planned ? NodeOutcome::Planned : NodeOutcome::Applied, report->message,
              report->reason);
  }

  const Pool* pool_;
  Pacing pacing_;
  bool has_outdated_;
  std::vector<Hindrance> met_;
};

std::string cause_of(const std::string& node, const std::string& reason, const std::string& why) {
  return cat(node, ": ", reason.empty() ? "" : cat('[', reason, "] "), why);
}

void name_phase(const Pool& pool, const Judge& judge, PoolSummary& summary) {
  using enum PoolPhase;
  const auto set = [&](PoolPhase phase, std::optional<std::string> detail = {}) {
    summary.phase = phase;
    summary.detail = std::move(detail);
  };
  const PoolNodeStatus worst =
      summary.nodes.empty() ? PoolNodeStatus{.outcome = NodeOutcome::Applied} : summary.nodes.front();
  if (const auto& halt = pool.memory.halt) return set(Halted, cause_of(halt->node, halt->reason, halt->message));
  if (worst.outcome == NodeOutcome::Failed) return set(Halted, cause_of(worst.node, worst.reason, worst.why));
  const bool busy = summary.count(NodeOutcome::Draining) + summary.count(NodeOutcome::Changing) +
                        summary.count(NodeOutcome::Rebooting) >
                    0;
  if (summary.done() == summary.nodes.size() && !busy && !pool.deleted) {
    const PoolPhase finished = pool.mode == Mode::Plan ? Planned : RolledOut;
    return summary.nodes.empty() ? set(finished, "no node matches the nodeSelector") : set(finished);
  }
  if (pool.rollout.paused) return set(Paused);
  if (worst.outcome <= NodeOutcome::Stuck) return set(Stuck, cause_of(worst.node, worst.reason, worst.why));
  if (!busy && judge.has_met(Hindrance::Window)) return set(OutsideWindow);
  if (!busy && judge.has_met(Hindrance::Canary))
    return set(Soaking, cat(summary.progress(), "; the canaries soak for ", duration_text(pool.rollout.soak)));
  if (pool.deleted) return set(Reverting, counted(summary.nodes.size(), "node") + " left");
  set(Progressing);
}

}  // namespace

std::size_t PoolSummary::count(NodeOutcome outcome) const {
  return std::ranges::count(nodes, outcome, &PoolNodeStatus::outcome);
}

std::size_t PoolSummary::done() const { return std::ranges::count_if(nodes, &PoolNodeStatus::done); }

std::string PoolSummary::progress() const { return cat(done(), " of ", counted(nodes.size(), "node"), " done"); }

PoolSummary summarise(const Pool& pool, const std::vector<PoolNode>& nodes, WallTime time) {
  Judge judge(pool, nodes, time);
  PoolSummary summary;
  for (const auto& node : nodes) {
    // Between leaving the pool and getting the revert label, a node has only its report to show for it.
    const bool leaving = pool.reverts && node.reports.contains(pool.name);
    if (pool.matches(node) || leaving) summary.nodes.push_back(judge.status_of(node));
  }
  std::ranges::stable_sort(summary.nodes, {}, &PoolNodeStatus::outcome);
  summary.advertisements = tally_advertisements(nodes, pool.name);
  name_phase(pool, judge, summary);
  return summary;
}

}  // namespace nodesmith
