#include "agent/pool/trial.h"

#include <algorithm>
#include <utility>

#include "agent/pool/history.h"
#include "agent/pool/report_text.h"

namespace nodesmith {
namespace {

using Ready = PoolNode::Ready;

constexpr Duration time_to_boot = 10min;
/// How long a drained node whose Node is gone may come back to its turn.
constexpr Duration time_to_register = 15min;

std::string_view code_of(Reason reason) { return about(reason).name; }

std::string readiness_text(const PoolNode& node) { return node.ready == Ready::No ? "not Ready" : "unreachable"; }

bool is_on_trial(const Pool& pool, const Turn& turn) { return turn.revision == pool.revision && !pool.is_proven(); }

void note_lost_nodes(Pool& pool, std::vector<PoolNode>& nodes, WallTime time) {
  for (auto& [name, held] : pool.held_turns) {
    PoolNode* node = node_named(nodes, name);
    if (node != nullptr && (node->uid == held.uid || node->turn)) {
      held.turn.down_since = {};
      continue;
    }
    if (held.turn.down_since == WallTime()) {
      held.turn.down_since = time;
      if (is_on_trial(pool, held.turn))
        halt(pool, name, code_of(Reason::NodeVanished), "its Node was deleted in its turn");
    }
    if (node == nullptr || !held.turn.drained || !pool.matches(*node) || node->skipped) continue;
    // Pods may have come meanwhile.
    Turn& turn = node->turn.emplace(held.turn);
    turn.state = Turn::State::Draining;
    turn.down_since = turn.evicting_since = {};
    turn.newest_pod.clear();
  }
  std::erase_if(pool.held_turns, [&](const auto& one) {
    const Turn& turn = one.second.turn;
    return turn.down_since == WallTime() || !turn.drained || time - turn.down_since > time_to_register;
  });
}

void judge_turn(const Pool& pool, PoolNode& node, WallTime time) {
  Turn& turn = *node.turn;
  const NodeReport* report = node.report_for(pool.name);
  // With no report, it has registered again in its turn.
  if (turn.state == Turn::State::Failed || (report != nullptr && report->turn != turn.id)) return;
  if (report != nullptr && report->state == NodeReport::State::Failed && report->revision == turn.revision)
    return fail_turn(pool, node, reason_named(report->reason), report->message);

  const bool is_under_way = report == nullptr || report->is_under_way();
  const bool is_down = is_unwell(node, turn);
  const WallTime since = std::exchange(turn.down_since, {});
  if (!is_down && !(is_under_way && node.has_stopped_agent(pool.name))) return;
  turn.down_since = since == WallTime() ? time : since;
  const Duration patience = pool.rollout.ready_timeout + (turn.reboot ? time_to_boot : 0s);
  if (time - turn.down_since < patience) return;
  fail_turn(
      pool, node, Reason::NodeNotReady,
      cat(is_down ? "the node has been " + readiness_text(node) : "the node's agent has not run", " for ",
          duration_text(patience), is_under_way ? ", and has not said how its change ended" : " after its change"));
}

bool has_failed_revision(const Pool& pool, const PoolNode& node) {
  const Turn* turn = pool.turn_of(node);
  return turn != nullptr && turn->state == Turn::State::Failed && turn->revision == pool.revision &&
         turn->retry == pool.retry && !turn->was_unreachable && !(turn->startup && pool.is_proven());
}

/// A node that has left the pool during its turn halts the revision like any other. A single one that has joined when
/// the revision was good for the others is more likely to be at fault itself.
void note_failures(Pool& pool, const std::vector<PoolNode>& nodes) {
  bool has_spared_one = false;
  for (const auto& node : nodes) {
    if (!has_failed_revision(pool, node)) continue;
    if (!node.order_for(pool.name).late || std::exchange(has_spared_one, true))
      halt(pool, node.name, node.turn->reason, node.turn->message);
  }
}

/// Kubernetes takes most of a minute to notice a kubelet that has died, so a turn may end before it has. Later than
/// that, a node that goes down is put down to a proven revision only once as many have as may change at a time.
void note_lapses(Pool& pool, const PoolRevision& entry, std::vector<PoolNode>& nodes, WallTime time) {
  // They go down when someone reboots them, and are watched as canaries afterwards. Once an edit of `rollout` has made
  // that reboot ours, they have no such excuse.
  for (const auto& name : canaries_owing_reboot(pool, nodes)) {
    PoolNode& node = *node_named(nodes, name);
    Order& order = node.orders[pool.name];
    order.changed = order.was_ready && !pool.is_done(node) ? time : WallTime();
  }
  std::vector<PoolNode*> lapsed;
  std::size_t size = 0;
  for (auto& node : nodes) {
    if (!pool.matches(node) || node.skipped) continue;
    ++size;
    const Order& order = node.order_for(pool.name);
    if (order.revision == pool.revision && order.changed != WallTime() && node.ready != Ready::Yes && !node.turn)
      lapsed.push_back(&node);
  }
  const bool too_many = !entry.rolled_out && lapsed.size() >= pool.rollout.max_unavailable.of(size);
  for (PoolNode* node : lapsed) {
    WallTime& changed = node->orders.at(pool.name).changed;
    if (lapsed.size() == 1 && node->order_for(pool.name).late) continue;
    if (pool.is_proven() && !too_many && time - changed > pool.rollout.ready_timeout) continue;
    halt(pool, node->name, code_of(Reason::NodeNotReady),
         cat("the node was Ready before its turn, and is now ", readiness_text(*node)));
    // A retry is the word that it is not the revision's doing.
    changed = {};
  }
}

/// The turn of another pool may make it NotReady for a moment, and answers for that itself.
void check_canary(Pool& pool, const std::string& name, bool was_ready, const PoolNode* node) {
  if (node == nullptr) return halt(pool, name, code_of(Reason::NodeVanished), "the canary's Node was deleted");
  const NodeReport* report = pool.matches(*node) ? pool.report_of(*node) : nullptr;
  if (report == nullptr || (node->turn && node->turn->state != Turn::State::Failed)) return;
  // It goes down when someone gives it the reboot.
  if (report->needs_reboot && report->state == NodeReport::State::Applied) return;
  if (node->ready == Ready::Unknown || (was_ready && node->ready != Ready::Yes))
    return halt(pool, name, code_of(Reason::NodeNotReady), "the canary has become " + readiness_text(*node));
  if (!report->unhealthy.empty())
    halt(pool, name, code_of(Reason::HealthCheckFailed), "the canary has become unhealthy: " + report->unhealthy);
}

/// One that never was Ready need not be: it may be waiting for a pod network that no profile brings. Nor need one that
/// owes a reboot, until it is Ready after that.
WallTime ready_since(const Pool& pool, const PoolNode& node, const std::map<std::string, WallTime>& known,
                     WallTime time) {
  if (pool.report_of(node)->needs_reboot) return {};
  const auto earlier = known.find(node.name);
  if (earlier != known.end() && earlier->second != WallTime()) return earlier->second;
  return node.ready == Ready::Yes || (earlier == known.end() && node.order_for(pool.name).was_ready) ? time
                                                                                                     : WallTime();
}

void note_canaries(Pool& pool, const std::vector<PoolNode>& nodes, WallTime time) {
  RolloutMemory& memory = pool.memory;
  const auto known = std::exchange(memory.canaries, {});
  const auto wanted = static_cast<std::size_t>(std::max(pool.rollout.canary, 1));
  for (const bool earlier : {true, false}) {
    for (const auto& node : nodes) {
      if (known.contains(node.name) != earlier || memory.canaries.size() >= wanted) continue;
      const Turn* turn = pool.turn_of(node);
      if (!can_testify(pool, node) || (!earlier && turn != nullptr && is_unwell(node, *turn))) continue;
      memory.canaries[node.name] = ready_since(pool, node, known, time);
    }
  }
  std::erase_if(memory.smoked, [&](const std::string& name) { return !memory.canaries.contains(name); });
  if (pool.is_proven() || pool.rollout.canary == 0) return;
  for (const auto& [name, since] : known) check_canary(pool, name, since != WallTime(), node_named(nodes, name));
}

bool is_taking_revision(const Pool& pool, const PoolNode& node) {
  const Turn* turn = pool.turn_of(node);
  return turn != nullptr && turn->revision == pool.revision && turn->state != Turn::State::Failed;
}

/// Whether a node could still become a canary.
bool awaits_canary(const Pool& pool, const std::vector<PoolNode>& nodes) {
  return std::ranges::any_of(nodes, [&](const PoolNode& node) {
    if (is_taking_revision(pool, node) && !pool.memory.canaries.contains(node.name)) return true;
    if (!pool.matches(node) || node.skipped || node.ready == Ready::Unknown || pool.is_done(node)) return false;
    const NodeReport* report = pool.report_of(node);
    const bool refuses =
        report != nullptr && report->revision == pool.revision && report->state == NodeReport::State::Refused;
    return !refuses && std::ranges::includes(node.labels, pool.rollout.canary_selector);
  });
}

/// Whether the canaries have passed. A gate may take a while to recover from their turns, so the soak begins when
/// it has. One that does not answer proves nothing either way.
bool has_soaked(Pool& pool, bool complete, WallTime time) {
  RolloutMemory& memory = pool.memory;
  if (pool.is_proven() || pool.rollout.canary == 0) return complete;
  complete = complete && (!pool.rollout.smoke || memory.smoked.size() == memory.canaries.size());
  const bool soaking = complete && pool.gates.closed.empty();
  const bool is_overdue = memory.soaking || (memory.complete && time - memory.since > pool.rollout.ready_timeout);
  if (complete && !soaking && pool.gates.answered && is_overdue) {
    halt(pool, memory.canaries.begin()->first, code_of(Reason::GateClosed), pool.gates.closed);
    return false;
  }
  if (memory.complete != complete || memory.soaking != soaking) memory.since = time;
  memory.complete = complete;
  memory.soaking = soaking;
  return soaking && time - memory.since >= pool.rollout.soak;
}

bool has_reached_all(const Pool& pool, const std::vector<PoolNode>& nodes) {
  bool any = false;
  for (const auto& node : nodes) {
    if (!pool.matches(node) || node.skipped) continue;
    if (is_taking_revision(pool, node)) return false;
    if (!pool.is_done(node) && node.ready != Ready::Unknown) return false;
    any = any || pool.is_done(node);
  }
  return any;
}

void note_proof(Pool& pool, PoolRevision& entry, const std::vector<PoolNode>& nodes, WallTime time) {
  RolloutMemory& memory = pool.memory;
  if (!memory.soaked) note_canaries(pool, nodes, time);
  if (memory.halt) return;
  if (!memory.soaked) {
    const bool enough = std::cmp_greater_equal(memory.canaries.size(), std::max(pool.rollout.canary, 1));
    const bool are_all_there = enough || (!memory.canaries.empty() && !awaits_canary(pool, nodes));
    const bool passed = has_soaked(pool, are_all_there && canaries_owing_reboot(pool, nodes).empty(), time);
    entry.proven = entry.proven || passed;
    memory.soaked = passed && enough;
  }
  if (memory.halt || entry.rolled_out || !has_reached_all(pool, nodes)) return;
  entry.proven = entry.proven || memory.canaries.empty();
  entry.rolled_out = entry.proven;
}

}  // namespace

void halt(Pool& pool, const std::string& node, std::string_view reason, const std::string& message) {
  if (pool.memory.halt) return;
  // A drain that fails says nothing of the revision.
  const bool undoes = !pool.is_proven() && pool.rollout.on_failure == RolloutSpec::OnFailure::Undo &&
                      !pool.pacing_is_invalid && reason != code_of(Reason::DrainFailed);
  pool.memory.halt = {node, pool.retry, cat(reason), message, undoes};
}

void fail_turn(const Pool& pool, PoolNode& node, Reason reason, const std::string& message) {
  node.has_just_failed = true;
  Turn& turn = *node.turn;
  turn.state = Turn::State::Failed;
  turn.retry = pool.retry;
  turn.reason = code_of(reason);
  turn.message = message;
}

bool has_worsened(const PoolNode& node, const Turn& turn) {
  return turn.was_ready ? node.ready != Ready::Yes : !turn.was_unreachable && node.ready == Ready::Unknown;
}

bool is_unwell(const PoolNode& node, const Turn& turn) {
  return has_worsened(node, turn) || (turn.must_recover && node.ready != Ready::Yes);
}

bool can_testify(const Pool& pool, const PoolNode& node) {
  // It may have come to differ from the other nodes by an earlier edit, which this revision includes.
  return pool.matches(node) && pool.is_done(node) &&
         (pool.report_of(node)->changed || !node.order_for(pool.name).before.empty());
}

Strings canaries_owing_reboot(const Pool& pool, const std::vector<PoolNode>& nodes) {
  Strings names;
  if (pool.is_proven() || pool.rollout.canary == 0) return names;
  for (const auto& node : nodes) {
    const NodeReport* report = pool.memory.canaries.contains(node.name) ? pool.report_of(node) : nullptr;
    if (report != nullptr && report->needs_reboot) names.push_back(node.name);
  }
  return names;
}

void judge_revision(Pool& pool, std::vector<PoolNode>& nodes, WallTime time) {
  if (pool.revision.empty()) return;
  PoolRevision& entry = record_revision(pool, time);
  RolloutMemory& memory = pool.memory;
  const bool retried = memory.halt && memory.halt->retry != pool.retry;
  if (memory.revision != pool.revision || (retried && !memory.soaked))
    memory = {.revision = pool.revision, .since = time};
  if (retried) memory.halt.reset();

  note_lost_nodes(pool, nodes, time);
  for (auto& node : nodes) {
    if (pool.turn_of(node) != nullptr) judge_turn(pool, node, time);
  }
  note_failures(pool, nodes);
  if (pool.mode == Mode::Plan) return;
  note_lapses(pool, entry, nodes, time);
  note_proof(pool, entry, nodes, time);
  entry.failure =
      memory.halt ? cut_to(cat(memory.halt->node, ": [", memory.halt->reason, "] ", memory.halt->message), 300) : "";
  entry.halted =
      entry.proven && !entry.rolled_out && memory.halt && memory.halt->reason != code_of(Reason::DrainFailed);
}

void hold_turns(Pool& pool, const std::vector<PoolNode>& nodes) {
  for (const auto& node : nodes) {
    const Turn* turn = pool.turn_of(node);
    if (turn == nullptr) {
      pool.held_turns.erase(node.name);
      continue;
    }
    const bool drained = turn->drained && !turn->startup;
    if (turn->state == Turn::State::Failed || (!drained && !is_on_trial(pool, *turn))) continue;
    // One that is being given back keeps the lost Node's uid, until the new Node is seen to have it.
    pool.held_turns.emplace(node.name, HeldTurn{node.uid,
                                                {.id = turn->id,
                                                 .profile = turn->profile,
                                                 .revision = turn->revision,
                                                 .since = turn->since,
                                                 .drained = drained,
                                                 .reboot = turn->reboot,
                                                 .was_ready = turn->was_ready}});
  }
}

}  // namespace nodesmith
