#include "agent/pool/turns.h"

#include <algorithm>
#include <set>
#include <utility>

#include "agent/pool/orders.h"
#include "agent/pool/pacing.h"
#include "agent/pool/trial.h"

namespace nodesmith {
namespace {

using Said = NodeReport::State;
using Pools = std::map<std::string, Pool>;

/// After that, a turn that its agent has not taken ends with the window.
constexpr Duration time_to_begin = 5min;

/// A report that no agent will ever bring up to date does not count.
bool is_changing(const PoolNode& node, const std::string& profile) {
  const NodeReport* report = node.report_for(profile);
  return report != nullptr && report->is_under_way() &&
         (is_among(profile, node.profiles) || is_among(profile, node.reverting) || node.agent_for(profile) != nullptr);
}

/// A revision that was refused, undone or only waited for may have left a ledger, the guard or artifacts. An agent that
/// runs is told to remove them, but no other is waited for.
bool is_rid_of(const PoolNode& node, const std::string& profile) {
  const NodeReport& report = *node.report_for(profile);
  if (!report.applied.empty() || report.state == Said::Changing) return false;
  const bool can_tidy = node.ready == PoolNode::Ready::Yes && !node.skipped && node.agent_for(profile) != nullptr &&
                        !node.has_stopped_agent(profile);
  return !can_tidy || report.repair == last_request || report.state == Said::Planned;
}

/// A node that leaves keeps its agent until its change has ended.
void settle_membership(const Pools& pools, PoolNode& node) {
  node.profiles.clear();
  node.reverting.clear();
  for (const auto& [name, pool] : pools) {
    if (pool.matches(node)) node.profiles.push_back(name);
  }
  node.enrolled = node.profiles;
  std::erase_if(node.reports, [&](const auto& entry) {
    const std::string& name = entry.first;
    if (is_among(name, node.profiles)) return false;
    const auto pool = pools.find(name);
    if (pool != pools.end() && pool->second.reverts && !is_rid_of(node, name)) node.reverting.push_back(name);
    if (!is_among(name, node.reverting) && !is_changing(node, name)) return true;
    node.enrolled.push_back(name);
    return false;
  });
  std::ranges::sort(node.enrolled);
  std::erase_if(node.orders, [&](const auto& order) { return !is_among(order.first, node.enrolled); });
}

/// One that its agent has not taken need not go on.
bool is_still_due(const Pool& pool, const PoolNode& node, const Turn& turn, WallTime time) {
  if (!pool.asks_for_turn(node) || (pool.rollout.paused && !(pool.pacing_is_invalid && turn.startup))) return false;
  const NodeReport& report = *pool.report_of(node);
  if (pool.is_halted_for(node) || node.has_stopped_agent(pool.name)) return false;
  // It was given to the node as it was then.
  if (has_worsened(node, turn) || (turn.was_unreachable && node.ready != PoolNode::Ready::Unknown)) return false;
  const bool is_stale = turn.state == Turn::State::Granted && !turn.startup &&
                        time - std::max(turn.since, turn.evicting_since) > pool.rollout.drain_timeout + time_to_begin;
  if (is_stale && closed_to(pool, node, time) != Hindrance::None) return false;
  return turn.reboot == pool.reboots(report) && turn.drained == (turn.startup || pool.drains(report)) &&
         (turn.drained || !report.needs_drain);
}

bool keeps_turn(const Pools& pools, const PoolNode& node, const Turn& turn, WallTime time) {
  if (is_changing(node, turn.profile)) return true;
  const auto found = pools.find(turn.profile);
  if (found == pools.end()) return false;
  const Pool& pool = found->second;
  const NodeReport* report = node.report_for(pool.name);
  // It has registered again, and its agent is still to say how it stands.
  if (report == nullptr && turn.state != Turn::State::Failed) return pool.matches(node) && !node.skipped;
  if (node.order_for(pool.name).revision != turn.revision) return false;
  if (turn.state == Turn::State::Failed) return turn.retry == pool.retry;
  return report->turn == turn.id ? is_unwell(node, turn) : is_still_due(pool, node, turn, time);
}

void end_turn(const Pools& pools, PoolNode& node, WallTime time) {
  const Turn turn = *std::exchange(node.turn, std::nullopt);
  const NodeReport* report = node.report_for(turn.profile);
  const auto pool = pools.find(turn.profile);
  if (pool == pools.end() || report == nullptr || report->turn != turn.id || turn.state == Turn::State::Failed) return;
  if (pool->second.is_obeyed_by(node) && node.ready == PoolNode::Ready::Yes && !turn.startup)
    node.orders.at(turn.profile).changed = time;
}

/// A retry goes first to the node that failed, and a value of `spreadBy` is finished before the next begins.
void put_in_order(const Pool& pool, const std::vector<PoolNode>& nodes, std::vector<PoolNode*>& asking) {
  std::set<std::string> begun;
  for (const auto& node : nodes) {
    if (!pool.rollout.spread_by.empty() && can_testify(pool, node)) begun.insert(zone_of(pool, node));
  }
  const auto rank = [&](const PoolNode* node) {
    const std::string zone = pool.is_proven() ? zone_of(pool, *node) : "";
    return std::tuple(pool.report_of(*node)->state != Said::Failed, !begun.contains(zone), zone);
  };
  std::ranges::stable_sort(asking, [&](auto* one, auto* other) { return is_better_canary(pool, *one, *other); });
  std::ranges::stable_sort(asking, {}, rank);
}

void grant_turn(const Pool& pool, PoolNode& node, WallTime time) {
  const NodeReport& report = *pool.report_of(node);
  const bool draining = !node.is_fresh() && pool.drains(report);
  node.turn = Turn{.state = draining ? Turn::State::Draining : Turn::State::Granted,
                   .id = node.version,
                   .profile = pool.name,
                   .revision = report.revision,
                   .since = time,
                   .drained = draining || node.is_fresh(),
                   .reboot = pool.reboots(report),
                   .startup = node.is_fresh(),
                   .was_ready = node.ready == PoolNode::Ready::Yes,
                   .was_unreachable = node.ready == PoolNode::Ready::Unknown};
  Order& order = node.orders.at(pool.name);
  order.was_ready = order.was_ready || node.turn->was_ready;
  if (report.revision != pool.revision || pool.is_proven()) return;
  order.canary = order.canary || pool.rollout.canary > 0;
  node.turn->must_recover = pool.rollout.canary > 0 && order.was_ready && !node.turn->was_ready;
  // After edits in a row, the way back leads past them all.
  const bool has_way_back = !report.applied.empty() || !report.inherits;
  if (order.before.empty() && report.applied != report.revision && has_way_back) order.before = report.has();
}

/// A turn that ends now still counts, and its node gets no other, until that has been written and seen.
void grant_turns(Fleet& fleet, Pacing& pacing, WallTime time) {
  for (const auto& [name, pool] : fleet.pools) {
    std::vector<PoolNode*> asking;
    for (auto& node : fleet.nodes) {
      if (!node.turn && pool.asks_for_turn(node)) asking.push_back(&node);
    }
    put_in_order(pool, fleet.nodes, asking);
    for (PoolNode* node : asking) {
      if (pacing.hindrance(pool, *node).by != Hindrance::None) continue;
      grant_turn(pool, *node, time);
      pacing.count_turn(*node);
    }
  }
}

/// A node that a failed turn has left in doubt takes no pods either.
bool stays_closed(const PoolNode& node) {
  if (node.turn && node.turn->drained && !node.turn->startup && node.turn->state != Turn::State::Failed) return true;
  return node.closed && std::ranges::any_of(node.reports, [](const auto& report) {
           return report.second.broken || report.second.is_under_way();
         });
}

bool needs_shield(const Pools& pools, const PoolNode& node) {
  if (node.turn && node.turn->state != Turn::State::Failed) return true;
  return std::ranges::any_of(node.profiles, [&](const std::string& name) {
    const Pool& pool = pools.at(name);
    return !pool.is_proven() && !pool.memory.halt && can_testify(pool, node);
  });
}

bool keeps_startup_taint(const Pools& pools, const PoolNode& node) {
  if (node.uninitialised || node.turn) return true;
  return !node.skipped && std::ranges::any_of(pools, [&](const auto& one) {
    const Pool& pool = one.second;
    if (pool.mode == Mode::Plan || pool.revision.empty() || pool.deleted) return false;
    if (!pool.matches(node)) return node.labels_due;
    const std::string& revision = node.order_for(pool.name).revision;
    const PoolRevision* earlier = revision == pool.revision ? nullptr : pool.entry_for(revision);
    return !pool.is_obeyed_by(node) || revision == empty_revision || (earlier != nullptr && !earlier->is_good());
  });
}

}  // namespace

Fleet decide(Fleet fleet, WallTime time) {
  auto& [pools, nodes] = fleet;
  // First, since a report goes once its node has left.
  for (auto& [name, pool] : pools) judge_revision(pool, nodes, time);
  for (auto& node : nodes) settle_membership(pools, node);
  Pacing pacing(fleet, time);
  for (const auto& [name, pool] : pools) give_orders(pool, nodes, pacing, time);
  grant_turns(fleet, pacing, time);
  // Also those that end now: the write that withdraws a turn fails if the agent has taken it meanwhile.
  for (auto& [name, pool] : pools) hold_turns(pool, nodes);
  for (auto& node : nodes) {
    if (node.turn && !keeps_turn(pools, node, *node.turn, time)) end_turn(pools, node, time);
    node.closed = stays_closed(node);
    node.shielded = needs_shield(pools, node);
    node.starting = node.starting && keeps_startup_taint(pools, node);
  }
  return fleet;
}

}  // namespace nodesmith
