#include "tests/unit/simulated_fleet.h"

#include <algorithm>
#include <utility>

#include "agent/pool/turns.h"

namespace nodesmith {
namespace {

using Drain = RolloutSpec::Drain;
using Reboot = RolloutSpec::Reboot;

constexpr const char* drain_failed = "DrainFailed";

/// All that the controller writes.
auto decided_part(const PoolNode& node) {
  return std::tie(node.profiles, node.reverting, node.turn, node.starting, node.cordoned, node.cordon_is_ours,
                  node.reports);
}

std::string node_text(const PoolNode& node) {
  const Strings said = {"Waiting", "Changing", "Rebooting", "Applied", "Planned", "Refused", "Failed"};
  const Strings turns = {"Draining", "Granted", "Failed"};
  std::string text = cat(node.name, " in [", join(node.profiles, ","), "] leaving [", join(node.reverting, ","), ']',
                         node.starting ? " tainted" : "", node.cordoned ? " cordoned" : "");
  for (const auto& [profile, report] : node.reports)
    text += cat("; ", profile, ' ', said.at(static_cast<std::size_t>(report.state)), ' ', report.revision);
  if (!node.turn) return text;
  return cat(text, "; turn ", node.turn->profile, ' ', turns.at(static_cast<std::size_t>(node.turn->state)), ' ',
             node.turn->revision);
}

}  // namespace

SimulatedFleet::SimulatedFleet(std::uint32_t seed) : random_(seed) {
  reverts_["a"] = below(2) == 0;
  if (below(2) == 0) reverts_["b"] = below(2) == 0;
  for (const auto& [name, reverts] : reverts_) add_pool(name);
  for (auto count = 2 + below(4); count > 0; --count) add_node();
}

void SimulatedFleet::tell(const std::string& line) {
  if (violation_.empty()) story_ += line + '\n';
}

void SimulatedFleet::expect(bool holds, const char* promise) {
  if (!holds && violation_.empty()) violation_ = promise;
}

void SimulatedFleet::written(SimulatedNode& node, const std::string& by) {
  node.object.version = cat(++serial_);
  tell(cat(by, ": ", node_text(node.object)));
  for (const auto& [profile, revision] : node.running)
    expect(node.object.turn && node.object.turn->profile == profile, "a change runs only in the node's one turn");
  expect(node.object.cordoned || !node.cordoned_by_admin, "someone else's cordon is never lifted");
}

void SimulatedFleet::add_pool(const std::string& name) {
  Pool& pool = pools_[name] = {.name = name, .selector = {{name, "yes"}}, .reverts = reverts_.at(name)};
  pool.rollout = {.max_unavailable = below(3) == 0 ? Budget{50, true} : Budget{1 + static_cast<int>(below(3)), false},
                  .canary = static_cast<int>(below(3)),
                  .soak = below(3) == 0 ? 20s : 0s,
                  .drain = below(2) == 0 ? Drain::IfRequired : static_cast<Drain>(below(3)),
                  .reboot = static_cast<Reboot>(below(2))};
  tell(cat("pool ", name, " has canary ", pool.rollout.canary, pool.reverts ? ", and reverts" : ""));
  edit(pool, below(4) == 0);
}

Labels SimulatedFleet::any_labels() {
  Labels labels;
  for (const auto& [name, reverts] : reverts_) labels[name] = below(4) == 0 ? "no" : "yes";
  return labels;
}

void SimulatedFleet::add_node() {
  // New nodes sort anywhere among the old.
  const std::string name = cat('n', below(10), '-', ++serial_);
  SimulatedNode& node = nodes_[name] = {{.name = name, .labels = any_labels(), .starting = below(3) == 0}};
  written(node, "added");
}

void SimulatedFleet::edit(Pool& pool, bool bad) {
  const Strings needs = {"", "", " drain", " reboot", bad ? "" : " idle"};
  // Few numbers, so that earlier revisions come back, as they do with an undo.
  const std::string before = pool.revision;
  while (pool.revision == before) pool.revision = cat(below(2), bad ? " bad" : "", needs.at(below(needs.size())));
  // The controller stores the two together.
  pool.memory = {pool.revision};
  victims_.erase(pool.name);
  tell(cat("pool ", pool.name, " gets revision ", pool.revision));
}

void SimulatedFleet::retry(Pool& pool) {
  pool.retry = cat(++serial_);
  victims_.erase(pool.name);
  tell(cat("pool ", pool.name, " is retried"));
}

void SimulatedFleet::disturb_pool(const std::string& name) {
  if (!pools_.contains(name)) return add_pool(name);
  Pool& pool = pools_.at(name);
  const std::size_t choice = below(10);
  if (pool.rollout.paused || choice < 2) {
    pool.rollout.paused = !pool.rollout.paused;
    tell(cat("pool ", name, pool.rollout.paused ? " is paused" : " is resumed"));
  } else if (choice < 4) {
    retry(pool);
  } else if (choice < 9) {
    edit(pool, below(2) == 0);
  } else {
    tell(cat("pool ", name, " is deleted"));
    pool.deleted = true;
    if (!pool.reverts) pools_.erase(name);
  }
}

void SimulatedFleet::disturb_node(SimulatedNode& node) {
  PoolNode& object = node.object;
  const std::size_t choice = below(10);
  if (choice == 0 && nodes_.size() > 1) {
    const std::string name = object.name;
    tell(name + " is deleted");
    // What happened there may have gone with it.
    for (auto& [profile, victims] : victims_) victims.erase(name);
    nodes_.erase(name);
    return;
  }
  if (object.ready != PoolNode::Ready::Yes) {
    object.ready = PoolNode::Ready::Yes;
  } else if (choice < 2) {
    object.ready = below(2) == 0 ? PoolNode::Ready::Unknown : PoolNode::Ready::No;
  } else if (choice < 6) {
    object.labels = any_labels();
  } else if (choice < 8) {
    // A cordon that is lifted and set again between two looks cannot be told from ours.
    node.cordoned_by_admin = object.cordoned = !object.cordoned && !object.cordon_is_ours;
  } else {
    node.drift("a");
  }
  written(node, "someone");
}

Fleet SimulatedFleet::view() const {
  Fleet fleet{pools_};
  for (const auto& [name, node] : seen_) fleet.nodes.push_back(node);
  return fleet;
}

void SimulatedFleet::run_controller() {
  time_ += 5s;
  decided_ = decide(view(), time_);
  unsent_.clear();
  for (const auto& node : decided_.nodes) {
    if (decided_part(node) != decided_part(seen_.at(node.name))) unsent_.push_back(node);
  }
  std::ranges::shuffle(unsent_, random_);
  for (auto& [name, pool] : pools_) pool.memory = decided_.pools.at(name).memory;
  // The finalizer.
  std::erase_if(pools_, [&](const auto& pool) {
    return pool.second.deleted && std::ranges::none_of(nodes_, [&](const auto& node) {
             return node.second.object.reports.contains(pool.first) ||
                    is_among(pool.first, node.second.object.profiles);
           });
  });
}

void SimulatedFleet::check_grant(const PoolNode& before, const Turn& turn) {
  expect(!before.turn, "a turn never takes the place of another");
  const Pool& pool = decided_.pools.at(turn.profile);
  expect(!pool.rollout.paused, "no turn is granted while the pool is paused");
  expect(!pool.memory.halt || turn.revision == empty_revision, "no turn is granted while the revision is halted");
  expect(before.starting || !turn.startup, "only a node with the startup taint is outside the budget");
  if (turn.startup) return;
  const auto size = std::ranges::count_if(
      decided_.nodes, [&](const PoolNode& node) { return pool.matches(node) || is_among(pool.name, node.reverting); });
  const auto others = std::ranges::count_if(nodes_, [&](const auto& node) {
    const auto& held = node.second.object.turn;
    return held && held->profile == pool.name && !held->startup;
  });
  expect(std::cmp_less(others, pool.rollout.max_unavailable.of(static_cast<std::size_t>(size))),
         "a grant never takes the pool over its budget");
}

void SimulatedFleet::land(const PoolNode& wanted) {
  const auto found = nodes_.find(wanted.name);
  if (found == nodes_.end() || found->second.object.version != wanted.version) return;
  PoolNode& object = found->second.object;
  if (wanted.turn && (!object.turn || object.turn->id != wanted.turn->id)) check_grant(object, *wanted.turn);
  auto agents = std::move(object.agents);
  object = wanted;
  object.agents = std::move(agents);
  written(found->second, "controller");
  seen_[object.name] = object;
}

void SimulatedFleet::end_drain(SimulatedNode& node, bool in_time) {
  auto& turn = node.object.turn;
  if (!turn || turn->state != Turn::State::Draining || !pools_.contains(turn->profile)) return;
  turn->state = in_time ? Turn::State::Granted : Turn::State::Failed;
  if (!in_time) {
    turn->retry = pools_.at(turn->profile).retry;
    turn->reason = drain_failed;
  }
  written(node, "drain");
  seen_[node.object.name] = node.object;
}

void SimulatedFleet::run_agent(SimulatedNode& node, const AgentPod& pod) {
  const auto before = node.object.reports;
  const bool was_running = node.running.contains(pod.profile);
  node.run_agent(pod, below(4) == 0);
  if (node.object.reports == before) return;
  written(node, "agent");
  if (was_running || !node.running.contains(pod.profile) || node.object.turn->startup) return;
  const NodeReport& report = node.object.reports.at(pod.profile);
  expect(node.object.turn->drained || !report.needs_drain, "a change that needs a drain gets one");
  const auto pool = pools_.find(pod.profile);
  if (pool == pools_.end() || pool->second.revision != pod.revision || !is_bad(pod.revision)) return;
  Victims& victims = victims_[pod.profile];
  victims.insert(node.object.name);
  const int canary = pool->second.rollout.canary;
  expect(canary == 0 || std::cmp_less_equal(victims.size(), canary), "a bad revision reaches only the canaries");
}

void SimulatedFleet::replace_pods(SimulatedNode& node, const std::string& profile) {
  const bool was_running = node.running.contains(profile);
  node.replace_pods(profile, pools_.contains(profile) ? &pools_.at(profile) : nullptr);
  if (!was_running || node.running.contains(profile)) return;
  tell(cat(node.object.name, " loses its agent of ", profile, " in a change"));
  // Nobody learns how that would have ended.
  victims_[profile].erase(node.object.name);
}

void SimulatedFleet::step() {
  SimulatedNode& node = any_in(nodes_);
  const std::string profile = below(2) == 0 ? reverts_.begin()->first : reverts_.rbegin()->first;
  const std::size_t choice = below(200);
  if (choice < 2) {
    disturb_pool(profile);
  } else if (choice < 7) {
    disturb_node(node);
  } else if (choice < 8) {
    add_node();
  } else if (choice < 24) {
    end_drain(node, below(8) != 0);
  } else if (choice < 50) {
    replace_pods(node, profile);
  } else if (choice < 95) {
    seen_[node.object.name] = node.object;
    std::erase_if(seen_, [&](const auto& seen) { return !nodes_.contains(seen.first) && below(2) == 0; });
  } else if (choice < 150) {
    if (!node.object.agents.empty()) run_agent(node, node.object.agents.at(below(node.object.agents.size())));
  } else if (unsent_.empty()) {
    run_controller();
  } else {
    if (below(5) != 0) land(unsent_.back());
    unsent_.pop_back();
  }
}

void SimulatedFleet::run_until_quiet() {
  // A soak passes with no write.
  constexpr int quiet_rounds = 6;
  constexpr int most_rounds = 300;
  int quiet = 0;
  for (int round = 0; quiet < quiet_rounds && round < most_rounds; ++round) {
    const int before = serial_;
    seen_.clear();
    for (auto& [name, node] : nodes_) {
      for (const auto& [profile, reverts] : reverts_) replace_pods(node, profile);
      for (const auto& pod : node.object.agents) run_agent(node, pod);
      end_drain(node, /*in_time=*/true);
      seen_[name] = node.object;
    }
    run_controller();
    for (const auto& node : unsent_) land(node);
    quiet = serial_ == before ? quiet + 1 : 0;
  }
  expect(quiet == quiet_rounds, "the writes come to an end");
}

void SimulatedFleet::check_finished(const SimulatedNode& node) {
  const PoolNode& object = node.object;
  expect(!object.turn, "no turn is left");
  expect(!object.starting, "no startup taint is left");
  expect(!object.cordon_is_ours && object.cordoned == node.cordoned_by_admin, "no cordon of ours is left");
  expect(object.reverting.empty() && object.reports.size() == object.profiles.size(), "no former pool is left");
  for (const auto& [name, reverts] : reverts_) {
    const std::string has = node.committed.contains(name) ? node.committed.at(name) : "";
    if (const auto pool = pools_.find(name); pool != pools_.end() && pool->second.matches(object)) {
      expect(has == pool->second.revision && is_done(pool->second, object), "a good revision finishes");
      expect(pool->second.rollout.reboot == Reboot::Never || !node.awaiting_reboot.contains(name), "reboots happen");
    } else {
      expect(!reverts || has.empty(), "a node that leaves under Revert is reverted");
    }
  }
}

void SimulatedFleet::calm_down() {
  tell("the faults stop");
  for (auto& [name, node] : nodes_) {
    node.object.ready = PoolNode::Ready::Yes;
    written(node, "ready");
  }
  for (auto& [name, pool] : pools_) {
    pool.rollout.paused = false;
    if (pool.rollout.drain == Drain::Never) pool.rollout.drain = Drain::IfRequired;
    if (is_bad(pool.revision)) edit(pool, /*bad=*/false);
  }
  run_until_quiet();
  // Only a drain that timed out needs a retry.
  for (auto& [name, pool] : pools_) {
    bool timed_out = pool.memory.halt && pool.memory.halt->reason == drain_failed;
    for (const auto& [node_name, node] : nodes_) {
      const Turn* turn = pool.turn_of(node.object);
      timed_out = timed_out || (turn != nullptr && turn->revision == empty_revision && turn->reason == drain_failed);
    }
    if (timed_out) retry(pool);
  }
  run_until_quiet();
  for (const auto& [name, node] : nodes_) check_finished(node);
  const Fleet later = decide(view(), time_ + 24h);
  for (const auto& [name, pool] : pools_)
    expect(!pool.deleted && later.pools.at(name).memory == pool.memory, "the pools come to rest");
  for (const auto& node : later.nodes)
    expect(decided_part(node) == decided_part(seen_.at(node.name)), "the nodes come to rest");
}

}  // namespace nodesmith
