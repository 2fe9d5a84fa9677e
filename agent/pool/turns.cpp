#include "agent/pool/turns.h"

#include <algorithm>
#include <utility>

namespace nodesmith {
namespace {

using Said = NodeReport::State;
using Drain = RolloutSpec::Drain;

/// After that, a turn that its agent has not taken ends with the window.
constexpr Duration time_to_begin = 5min;

bool reboots(const Pool& pool, const NodeReport& report) {
  return report.needs_reboot && pool.rollout.reboot == RolloutSpec::Reboot::IfRequired;
}

bool drains(const Pool& pool, const NodeReport& report) {
  if (pool.rollout.drain != Drain::IfRequired) return pool.rollout.drain == Drain::Always;
  return report.needs_drain || reboots(pool, report);
}

bool asks_for_turn(const Pool& pool, const NodeReport* report) {
  return report != nullptr && (report->state == Said::Waiting || report->state == Said::Failed ||
                               (report->state == Said::Applied && reboots(pool, *report)));
}

/// With `of_pool`, only the pool's own agent counts, and not the one that reverts.
bool has_agent(const PoolNode& node, const std::string& profile, bool of_pool = false) {
  return std::ranges::any_of(node.agents, [&](const AgentPod& pod) {
    return pod.profile == profile && (!of_pool || pod.revision != empty_revision);
  });
}

/// A report that no agent will ever bring up to date does not count.
bool is_changing(const PoolNode& node, const std::string& profile) {
  const auto report = node.reports.find(profile);
  if (report == node.reports.end() ||
      (report->second.state != Said::Changing && report->second.state != Said::Rebooting))
    return false;
  return is_among(profile, node.profiles) || is_among(profile, node.reverting) || has_agent(node, profile);
}

void settle_membership(const std::map<std::string, Pool>& pools, PoolNode& node) {
  node.profiles.clear();
  for (const auto& [name, pool] : pools) {
    if (pool.matches(node)) node.profiles.push_back(name);
  }
  const Strings was_reverting = std::exchange(node.reverting, {});
  std::erase_if(node.reports, [&](const auto& entry) {
    const auto& [name, report] = entry;
    if (is_among(name, node.profiles)) return false;
    // The two agents of a pool must not write one report.
    if (has_agent(node, name, /*of_pool=*/true) && !is_among(name, was_reverting)) return false;
    const auto pool = pools.find(name);
    const bool is_rid = report.applied.empty() && report.state != Said::Changing;
    if (pool != pools.end() && pool->second.reverts && !is_rid) node.reverting.push_back(name);
    return !is_among(name, node.reverting) && !is_changing(node, name);
  });
}

/// A node that has left the pool during its turn halts the revision like any other.
void note_failure(Pool& pool, PoolNode& node) {
  if (pool.turn_of(node) == nullptr) return;
  Turn& turn = *node.turn;
  const auto found = node.reports.find(pool.name);
  const NodeReport* report = found == node.reports.end() ? nullptr : &found->second;
  if (turn.state == Turn::State::Granted && report != nullptr && report->state == Said::Failed &&
      report->turn == turn.id && report->revision == turn.revision) {
    turn.state = Turn::State::Failed;
    turn.retry = pool.retry;
    turn.reason = report->reason;
    turn.message = report->message;
  }
  if (turn.state == Turn::State::Failed && turn.revision == pool.revision && turn.retry == pool.retry &&
      !pool.memory.halt)
    pool.memory.halt = {node.name, pool.retry, turn.reason, turn.message};
}

bool is_canary(const Pool& pool, const PoolNode& node) {
  const NodeReport* report = pool.matches(node) ? pool.report_of(node) : nullptr;
  return report != nullptr && report->changed && is_done(pool, node);
}

void note_canaries(Pool& pool, const std::vector<PoolNode>& nodes, WallTime time) {
  RolloutMemory& memory = pool.memory;
  if (memory.soaked) return;
  const auto wanted = static_cast<std::size_t>(pool.rollout.canary);
  // One that has gone, or has lost the revision, proves nothing.
  const auto known = std::exchange(memory.canaries, {});
  std::size_t soaked = 0;
  for (const bool earlier : {true, false}) {
    for (const auto& node : nodes) {
      if (known.contains(node.name) != earlier || memory.canaries.size() >= wanted || !is_canary(pool, node)) continue;
      WallTime& since = memory.canaries[node.name];
      // With no soak it need not be Ready: it may be waiting for a pod network that no profile brings.
      if (node.ready != PoolNode::Ready::Yes && pool.rollout.soak > 0s) continue;
      since = earlier && known.at(node.name) != WallTime() ? known.at(node.name) : time;
      if (time - since >= pool.rollout.soak) ++soaked;
    }
  }
  memory.soaked = wanted > 0 && soaked >= wanted;
}

void remember(Pool& pool, std::vector<PoolNode>& nodes, WallTime time) {
  if (pool.memory.revision != pool.revision) pool.memory = {pool.revision};
  if (pool.memory.halt && pool.memory.halt->retry != pool.retry) pool.memory.halt.reset();
  for (auto& node : nodes) note_failure(pool, node);
  note_canaries(pool, nodes, time);
}

bool keeps_turn(const std::map<std::string, Pool>& pools, const PoolNode& node, const Turn& turn, WallTime time) {
  if (is_changing(node, turn.profile)) return true;
  const auto found = pools.find(turn.profile);
  if (found == pools.end() || found->second.target_for(node) != turn.revision) return false;
  const Pool& pool = found->second;
  if (turn.state == Turn::State::Failed) return turn.retry == pool.retry;
  const NodeReport* report = pool.report_of(node);
  if (!asks_for_turn(pool, report) || report->turn == turn.id) return false;
  // It has not begun, so it need not go on.
  if (pool.rollout.paused || (pool.memory.halt && turn.revision == pool.revision)) return false;
  const bool is_stale = turn.state == Turn::State::Granted && !turn.startup &&
                        time - turn.since > pool.rollout.drain_timeout + time_to_begin;
  if (is_stale && pool.rollout.window && !pool.rollout.window->is_open(time)) return false;
  return turn.reboot == reboots(pool, *report) && turn.drained == (turn.startup || drains(pool, *report)) &&
         (turn.drained || !report->needs_drain);
}

void grant_turns(const Pool& pool, Pacing pacing, std::vector<PoolNode*> free_nodes, WallTime time) {
  std::erase_if(free_nodes, [&](const PoolNode* node) { return !pacing.wants_turn(*node); });
  // A retry goes first to the node that failed, and not to a second victim.
  std::ranges::stable_partition(free_nodes,
                                [&](const PoolNode* node) { return pool.report_of(*node)->state == Said::Failed; });
  for (PoolNode* node : free_nodes) {
    if (pacing.hindrance(*node) != Hindrance::None) continue;
    const NodeReport& report = *pool.report_of(*node);
    const bool draining = !node->starting && drains(pool, report);
    node->turn = Turn{.state = draining ? Turn::State::Draining : Turn::State::Granted,
                      .id = node->version,
                      .profile = pool.name,
                      .revision = report.revision,
                      .since = time,
                      .drained = draining || node->starting,
                      .reboot = reboots(pool, report),
                      .startup = node->starting};
    pacing.count(*node->turn);
  }
}

void settle_cordon(PoolNode& node) {
  const bool draining = node.turn && node.turn->state == Turn::State::Draining;
  const bool in_use = node.turn && node.turn->state == Turn::State::Granted && node.turn->drained;
  const bool broken = std::ranges::any_of(node.reports, [](const auto& report) { return report.second.broken; });
  if (draining && !node.cordoned) node.cordoned = node.cordon_is_ours = true;
  if (node.cordon_is_ours && !draining && !in_use && !broken) node.cordoned = false;
  node.cordon_is_ours = node.cordon_is_ours && node.cordoned;
}

}  // namespace

bool is_done(const Pool& pool, const PoolNode& node) {
  const NodeReport* report = pool.report_of(node);
  if (report == nullptr || report->state == Said::Planned) return report != nullptr;
  // One that waits to repair drift has the revision all the same.
  const bool has_it = report->state == Said::Applied || report->applied == report->revision;
  return has_it && report->state != Said::Rebooting && !report->broken && !reboots(pool, *report);
}

Pacing::Pacing(const Pool& pool, const std::vector<PoolNode>& nodes, WallTime time)
    : pool_(&pool), window_is_open_(!pool.rollout.window || pool.rollout.window->is_open(time)) {
  std::size_t size = 0;
  for (const auto& node : nodes) {
    if (!pool.target_for(node).empty()) ++size;
    if (const Turn* turn = pool.turn_of(node)) count(*turn);
  }
  budget_ = pool.rollout.max_unavailable.of(size);
}

void Pacing::count(const Turn& turn) {
  if (turn.revision == empty_revision && turn.state == Turn::State::Failed) revert_has_failed_ = true;
  if (turn.startup) return;
  ++turns_;
  if (turn.revision == pool_->revision) ++trials_;
}

bool Pacing::wants_turn(const PoolNode& node) const {
  return pool_->turn_of(node) == nullptr && asks_for_turn(*pool_, pool_->report_of(node));
}

Hindrance Pacing::hindrance(const PoolNode& node) const {
  const RolloutMemory& memory = pool_->memory;
  const bool member = pool_->matches(node);
  const NodeReport& report = *pool_->report_of(node);
  if (member ? memory.halt.has_value() : revert_has_failed_) return Hindrance::Halted;
  if (pool_->rollout.paused) return Hindrance::Paused;
  if (node.ready == PoolNode::Ready::Unknown) return Hindrance::Unreachable;
  if (node.turn) return Hindrance::OtherTurn;
  if (node.starting) return Hindrance::None;
  if (report.needs_drain && pool_->rollout.drain == Drain::Never) return Hindrance::NoDrain;
  if (!window_is_open_) return Hindrance::Window;
  const auto canaries = static_cast<std::size_t>(pool_->rollout.canary);
  const bool on_trial = member && canaries > 0 && !memory.soaked && !memory.canaries.contains(node.name);
  if (on_trial && memory.canaries.size() + trials_ >= canaries) return Hindrance::Canary;
  return turns_ >= budget_ ? Hindrance::Budget : Hindrance::None;
}

Fleet decide(Fleet fleet, WallTime time) {
  auto& [pools, nodes] = fleet;
  // First, since a report goes once its node has left.
  for (auto& [name, pool] : pools) remember(pool, nodes, time);
  for (auto& node : nodes) settle_membership(pools, node);

  // A turn that ends now still counts, and its node gets no other, until that has been written and seen.
  std::vector<PoolNode*> free_nodes;
  for (auto& node : nodes) {
    if (!node.turn) free_nodes.push_back(&node);
  }
  for (const auto& [name, pool] : pools) grant_turns(pool, Pacing(pool, nodes, time), free_nodes, time);
  for (auto& node : nodes) {
    if (node.turn && !keeps_turn(pools, node, *node.turn, time)) node.turn.reset();
    settle_cordon(node);
    const auto done = [&](const std::string& name) { return is_done(fleet.pools.at(name), node); };
    if (!node.turn && std::ranges::all_of(node.profiles, done)) node.starting = false;
  }
  return fleet;
}

}  // namespace nodesmith
