#include "agent/pool/pacing.h"

#include <algorithm>
#include <utility>

namespace nodesmith {
namespace {

bool is_in_service(const PoolNode& node) {
  return node.ready == PoolNode::Ready::Yes && !node.cordoned && !node.closed;
}

/// A turn that cannot go on holds only its own node. A failed one counts again once it is retried, so that the retry
/// goes to that node, and not to a second victim.
bool takes_room(const Fleet& fleet, const PoolNode& node) {
  if (node.has_just_failed) return true;
  const Turn& turn = *node.turn;
  const NodeReport* report = node.report_for(turn.profile);
  const bool is_stale = node.order_for(turn.profile).revision != turn.revision;
  if (node.ready == PoolNode::Ready::Unknown && (turn.was_unreachable || is_stale || turn.state == Turn::State::Failed))
    return false;
  if (!node.unwritable.empty() && report != nullptr && report->turn == turn.id && !report->is_under_way()) return false;
  if (turn.state != Turn::State::Failed) return true;
  if (node.skipped || node.has_stopped_agent(turn.profile)) return false;
  if (report != nullptr && report->is_under_way()) return true;
  const auto pool = fleet.pools.find(turn.profile);
  return pool != fleet.pools.end() && pool->second.retry != turn.retry;
}

/// It has an unproven revision, and needs another turn to be a canary, as for a reboot.
bool is_halfway(const Pool& pool, const PoolNode& node) {
  const NodeReport* report = pool.report_of(node);
  return !pool.is_proven() && report != nullptr && report->applied == pool.revision &&
         !node.order_for(pool.name).before.empty() && !pool.is_done(node) && node.ready != PoolNode::Ready::Unknown;
}

}  // namespace

std::string zone_of(const Pool& pool, const PoolNode& node) {
  const auto label = node.labels.find(pool.rollout.spread_by);
  return label == node.labels.end() ? "" : label->second;
}

Hindrance closed_to(const Pool& pool, const PoolNode& node, WallTime time) {
  const bool undoing = pool.is_undoing(node);
  const bool unaided = undoing && node.order_for(pool.name).revision != pool.revision;
  if (!unaided && pool.rollout.window && !pool.rollout.window->is_open(time)) return Hindrance::Window;
  return undoing || pool.gates.closed.empty() ? Hindrance::None : Hindrance::Gate;
}

Pacing::Pacing(const Fleet& fleet, WallTime time) : fleet_(&fleet), time_(time) {
  for (const auto& [name, pool] : fleet.pools) loads_[name] = {};
  for (const auto& node : fleet.nodes) {
    // A new node has not been in service yet, so nothing is missing.
    const bool is_out = !is_in_service(node) && !node.skipped && !node.is_fresh();
    for (const Pool* pool : pools_of(node)) {
      Load& load = loads_.at(pool->name);
      load.size += static_cast<std::size_t>(!node.skipped && is_among(pool->name, node.enrolled));
      if (is_out) load.out.insert(node.name);
      const Turn* turn = pool->turn_of(node);
      if (turn == nullptr && is_halfway(*pool, node)) ++load.trials;
      if (turn != nullptr && turn->state == Turn::State::Failed && !pool->matches(node) &&
          turn->revision == empty_revision && node.ready != PoolNode::Ready::Unknown)
        load.revert_has_failed = true;
    }
    if (is_out && node.is_control_plane() && node.ready != PoolNode::Ready::Yes) control_plane_.out.insert(node.name);
    if (node.turn && takes_room(fleet, node)) count_turn(node);
  }
}

/// One that only plans has no nodes to spare.
std::vector<const Pool*> Pacing::pools_of(const PoolNode& node) const {
  Strings names = node.enrolled;
  if (node.turn) add_once(names, node.turn->profile);
  std::vector<const Pool*> pools;
  for (const auto& name : names) {
    const auto found = fleet_->pools.find(name);
    if (found != fleet_->pools.end() && (found->second.mode == Mode::Apply || !found->second.matches(node)))
      pools.push_back(&found->second);
  }
  return pools;
}

void Pacing::count_turn(const PoolNode& node) {
  const Turn& turn = *node.turn;
  if (node.is_control_plane()) ++control_plane_.turns;
  for (const Pool* pool : pools_of(node)) {
    Load& load = loads_.at(pool->name);
    if (turn.profile == pool->name && turn.revision == pool->revision && !(turn.startup && pool->is_proven()))
      load.trials += pool->memory.canaries.contains(node.name) ? 0 : 1;
    if (turn.startup) continue;
    ++load.turns;
    load.out.insert(node.name);
    load.zones.insert(zone_of(*pool, node));
  }
}

/// What no other node's progress would end.
Hindrance Pacing::stop_for(const Pool& pool, const PoolNode& node) const {
  const NodeReport& report = *pool.report_of(node);
  if (pool.matches(node) ? pool.is_halted_for(node) : loads_.at(pool.name).revert_has_failed) return Hindrance::Halted;
  if (pool.rollout.paused && !(pool.pacing_is_invalid && node.is_fresh())) return Hindrance::Paused;
  // Only its kubelet may be dead, since its agent has answered the order to go back.
  const bool is_silent = node.ready == PoolNode::Ready::Unknown && !pool.is_undoing(node);
  if (is_silent || !node.unwritable.empty() || node.has_stopped_agent(pool.name)) return Hindrance::Unreachable;
  if (node.is_fresh()) return Hindrance::None;
  if (report.needs_drain && pool.rollout.drain == RolloutSpec::Drain::Never) return Hindrance::NoDrain;
  return closed_to(pool, node, time_);
}

bool Pacing::must_follow_canaries(const Pool& pool, const PoolNode& node) const {
  const RolloutMemory& memory = pool.memory;
  if (pool.rollout.canary == 0 || memory.soaked || memory.canaries.contains(node.name) || is_halfway(pool, node) ||
      pool.report_of(node)->revision != pool.revision || (pool.is_proven() && node.is_fresh()))
    return false;
  return std::cmp_greater_equal(memory.canaries.size() + loads_.at(pool.name).trials, pool.rollout.canary);
}

Hindrance Pacing::wait_for(const Pool& pool, const PoolNode& node) const {
  if (node.turn) return Hindrance::OtherTurn;
  if (must_follow_canaries(pool, node)) return Hindrance::Canary;
  return node.is_control_plane() && control_plane_.turns > 0 ? Hindrance::ControlPlane : Hindrance::None;
}

/// Nodes that are out of service count only against a change that would take one more out.
Hindered Pacing::room_for(const PoolNode& node, bool disturbs) const {
  if (disturbs && node.is_control_plane() && !control_plane_.out.empty() && !control_plane_.out.contains(node.name))
    return {Hindrance::NodesDown};
  for (const Pool* pool : pools_of(node)) {
    const Load& load = loads_.at(pool->name);
    const std::size_t budget = pool->rollout.max_unavailable.of(load.size);
    if (!load.zones.empty() && !load.zones.contains(zone_of(*pool, node))) return {Hindrance::Spread, pool};
    if (load.turns >= budget) return {Hindrance::Budget, pool};
    if (disturbs && load.out.size() >= budget && !load.out.contains(node.name))
      return {load.turns > 0 ? Hindrance::Budget : Hindrance::NodesDown, pool};
  }
  return {};
}

Hindered Pacing::hindrance(const Pool& pool, const PoolNode& node) const {
  if (const Hindrance stop = stop_for(pool, node); stop != Hindrance::None) return {stop};
  if (const Hindrance wait = wait_for(pool, node); wait != Hindrance::None || node.is_fresh()) return {wait};
  const NodeReport& report = *pool.report_of(node);
  return room_for(node, pool.drains(report) || pool.reboots(report));
}

}  // namespace nodesmith
