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
  return std::tie(node.profiles, node.reverting, node.enrolled, node.orders, node.turn, node.starting, node.closed,
                  node.shielded, node.reports);
}

std::string node_text(const PoolNode& node) {
  const Strings said = {"Waiting", "Changing", "Rebooting", "Applied", "Planned", "Refused", "Failed"};
  const Strings turns = {"Draining", "Granted", "Failed"};
  std::string text =
      cat(node.name, " in [", join(node.profiles, ","), "] leaving [", join(node.reverting, ","), ']',
          node.starting ? " tainted" : "", node.closed ? " closed" : "", node.cordoned ? " cordoned" : "",
          node.skipped ? " skipped" : "", Strings{"", " NotReady", " dead"}.at(static_cast<std::size_t>(node.ready)));
  for (const auto& [profile, order] : node.orders)
    text += cat("; ", profile, " told ", order.revision, order.before.empty() ? "" : " from ", order.before);
  for (const auto& [profile, report] : node.reports)
    text += cat("; ", profile, ' ', said.at(static_cast<std::size_t>(report.state)), ' ', report.revision, " has ",
                report.applied);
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
  if (violation_.empty()) story_ += cat("* ", line, '\n');
}

void SimulatedFleet::expect(bool holds, const char* promise) {
  if (!holds && violation_.empty()) violation_ = promise;
}

void SimulatedFleet::written(SimulatedNode& node, const std::string& by) {
  node.object.version = cat(++serial_);
  tell(cat(by, ": ", node_text(node.object)));
  for (const auto& [profile, revision] : node.running)
    expect(node.object.turn && node.object.turn->profile == profile, "a change runs only in the node's one turn");
  const auto& turn = node.object.turn;
  if (turn && turn->state == Turn::State::Granted && node.running.contains(turn->profile)) {
    expect(node.object.shielded, "the autoscalers leave a node alone in its turn");
    expect(!turn->drained || node.object.closed || node.object.starting, "a drained node takes no pods in its turn");
  }
}

void SimulatedFleet::add_pool(const std::string& name) {
  Pool& pool = pools_[name] = {.name = name, .selector = {{name, "yes"}}, .reverts = reverts_.at(name)};
  pool.rollout = {.max_unavailable = below(3) == 0 ? Budget{50, true} : Budget{1 + static_cast<int>(below(3)), false},
                  .canary = static_cast<int>(below(3)),
                  .soak = below(3) == 0 ? 20s : 0s,
                  .on_failure = below(4) == 0 ? RolloutSpec::OnFailure::Halt : RolloutSpec::OnFailure::Undo,
                  .ready_timeout = 20s,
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
  SimulatedNode& node = nodes_[name] = {{.name = name, .uid = name, .labels = any_labels(), .starting = below(3) == 0}};
  written(node, "added");
}

void SimulatedFleet::edit(Pool& pool, bool bad) {
  const Strings needs = {"", "", " drain", " reboot", bad ? "" : " idle"};
  // Few numbers, so that earlier revisions come back, as they do with an undo.
  const std::string before = pool.revision;
  const char* flaw = below(2) == 0 ? " bad" : " sick";
  while (pool.revision == before) {
    // One draw to a statement, so that a seed tells the same story with each compiler.
    const std::size_t number = below(2);
    pool.revision = cat(number, bad ? flaw : "", needs.at(below(needs.size())));
  }
  pool.rollout.revision.clear();
  victims_.erase(pool.name);
  tell(cat("pool ", pool.name, " gets revision ", pool.revision));
}

void SimulatedFleet::retry(Pool& pool) {
  pool.retry = cat(++serial_);
  victims_.erase(pool.name);
  tell(cat("pool ", pool.name, " is retried"));
}

void SimulatedFleet::undo(Pool& pool) {
  if (pool.way_back().empty() || pool.memory.revision != pool.revision) return;
  pool.revision = pool.rollout.revision = pool.way_back();
  victims_.erase(pool.name);
  tell(cat("pool ", pool.name, " is pinned to ", pool.revision));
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
  } else if (choice < 5) {
    undo(pool);
  } else if (choice < 9) {
    edit(pool, below(2) == 0);
  } else {
    tell(cat("pool ", name, " is deleted"));
    pool.deleted = true;
    if (!pool.reverts) pools_.erase(name);
  }
}

void SimulatedFleet::delete_node(const std::string& name) {
  tell(name + " is deleted");
  nodes_.erase(name);
}

void SimulatedFleet::disturb_node(SimulatedNode& node) {
  PoolNode& object = node.object;
  const std::size_t choice = below(12);
  if (choice == 0 && nodes_.size() > 1) return delete_node(cat(object.name));
  if ((node.dead || node.ailing) && choice < 8) {
    node.dead = node.ailing = false;
  } else if (choice < 3) {
    (below(3) == 0 ? node.ailing : node.dead) = true;
    // The guard undoes it at the next boot.
    if (node.dead) {
      // Nobody learns how it would have ended.
      for (const auto& [profile, change] : std::exchange(node.running, {})) victims_[profile].erase(object.name);
    }
  } else if (choice < 7) {
    object.labels = any_labels();
  } else if (choice < 9) {
    object.cordoned = !object.cordoned;
  } else if (choice < 10) {
    object.skipped = !object.skipped;
  } else {
    node.drift("a");
  }
  node.post_readiness();
  written(node, "someone");
}

Fleet SimulatedFleet::view() const {
  Fleet fleet{pools_};
  for (const auto& [name, node] : seen_) fleet.nodes.push_back(node);
  return fleet;
}

void SimulatedFleet::run_controller() {
  time_ += 5s;
  were_starting_.clear();
  for (const auto& [name, node] : seen_) {
    if (node.starting) were_starting_.push_back(name);
  }
  decided_ = decide(view(), time_);
  unsent_.clear();
  for (const auto& node : decided_.nodes) {
    if (decided_part(node) != decided_part(seen_.at(node.name))) unsent_.push_back(node);
  }
  std::ranges::shuffle(unsent_, random_);
  for (auto& [name, pool] : pools_) {
    const Pool& decided = decided_.pools.at(name);
    if (decided.memory.halt && !pool.memory.halt) tell(cat("pool ", name, " halts: ", decided.memory.halt->message));
    if (decided.is_proven() && !pool.is_proven()) tell(cat("pool ", name, " has proven ", pool.revision));
    pool = decided;
    expect(!pool.is_proven() || !is_bad(pool.revision), "a revision that fails on each node is never proven");
    // One that has left or is left out proves nothing, so another takes its place.
    std::erase_if(victims_[name], [&](const std::string& victim) {
      const PoolNode* node = node_named(decided_.nodes, victim);
      return node != nullptr && (!pool.matches(*node) || node->skipped);
    });
  }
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
  expect(!pool.memory.halt || turn.revision != pool.revision || (turn.startup && pool.is_proven()),
         "a halted revision reaches no further node, unless it is proven and the node is new");
  expect(before.starting || !turn.startup, "only a node with the startup taint is outside the budget");
  expect(!before.skipped, "a node that is skipped gets no turn");
  const PoolNode& node = *node_named(decided_.nodes, before.name);
  for (const auto& [name, each] : decided_.pools) {
    if (is_among(name, node.enrolled) && !turn.startup) check_room(each, before, turn);
  }
}

/// The turns are counted as they are, and the nodes that are down as the controller could know them.
void SimulatedFleet::check_room(const Pool& pool, const PoolNode& node, const Turn& turn) {
  std::size_t size = 0;
  std::size_t turns = 0;
  std::size_t down = 0;
  for (const auto& seen : decided_.nodes) {
    if (!is_among(pool.name, seen.enrolled)) continue;
    size += seen.skipped ? 0 : 1;
    if (seen.name == node.name || !nodes_.contains(seen.name)) continue;
    const bool is_down = seen.ready != PoolNode::Ready::Yes || seen.cordoned;
    down += is_down && !seen.skipped && !is_among(seen.name, were_starting_) ? 1 : 0;
    const auto& held = nodes_.at(seen.name).object.turn;
    turns +=
        held && !held->startup && held->state != Turn::State::Failed && seen.ready != PoolNode::Ready::Unknown ? 1 : 0;
  }
  const std::size_t budget = pool.rollout.max_unavailable.of(size);
  expect(turns < budget, "a grant never takes a pool over its budget, whichever pool the turns are for");
  const bool was_in_service = node.ready == PoolNode::Ready::Yes && !node.cordoned && !node.closed;
  expect(!was_in_service || !(turn.drained || turn.reboot) || down < budget,
         "no node is taken out of service while the budget's worth is down");
}

void SimulatedFleet::land(const PoolNode& wanted) {
  const auto found = nodes_.find(wanted.name);
  if (found == nodes_.end() || found->second.object.version != wanted.version) return;
  PoolNode& object = found->second.object;
  if (wanted.turn && (!object.turn || object.turn->id != wanted.turn->id)) check_grant(object, *wanted.turn);
  auto agents = std::move(object.agents);
  object = wanted;
  object.has_just_failed = false;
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

void SimulatedFleet::run_agent(SimulatedNode& node, const std::string& profile) {
  const auto before = node.object.reports;
  const bool was_running = node.running.contains(profile);
  node.run_agent(profile, below(4) == 0);
  if (node.object.reports == before) return;
  written(node, "agent");
  if (was_running || !node.running.contains(profile)) return;
  const NodeReport& report = node.object.reports.at(profile);
  expect(node.object.turn->drained || !report.needs_drain, "a change that needs a drain gets one");
  const auto pool = pools_.find(profile);
  if (pool == pools_.end() || pool->second.revision != report.revision || pool->second.is_proven()) return;
  Victims& victims = victims_[profile];
  victims.insert(node.object.name);
  const int canary = pool->second.rollout.canary;
  expect(canary == 0 || std::cmp_less_equal(victims.size(), canary), "an unproven revision reaches only the canaries");
}

void SimulatedFleet::replace_pod(SimulatedNode& node, const std::string& profile) {
  const bool was_running = node.running.contains(profile);
  node.replace_pod(profile, pools_.contains(profile));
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
    replace_pod(node, profile);
  } else if (choice < 95) {
    seen_[node.object.name] = node.object;
    std::erase_if(seen_, [&](const auto& seen) { return !nodes_.contains(seen.first) && below(2) == 0; });
  } else if (choice < 150) {
    if (!node.object.agents.empty()) run_agent(node, node.object.agents.at(below(node.object.agents.size())).profile);
  } else if (unsent_.empty()) {
    run_controller();
  } else {
    if (below(5) != 0) land(unsent_.back());
    unsent_.pop_back();
  }
}

void SimulatedFleet::run_until_quiet() {
  // A soak or a timeout passes with no write.
  constexpr int quiet_rounds = 7;
  constexpr int most_rounds = 300;
  int quiet = 0;
  for (int round = 0; quiet < quiet_rounds && round < most_rounds; ++round) {
    const int before = serial_;
    seen_.clear();
    for (auto& [name, node] : nodes_) {
      for (const auto& [profile, reverts] : reverts_) replace_pod(node, profile);
      for (const auto& pod : node.object.agents) run_agent(node, pod.profile);
      end_drain(node, /*in_time=*/true);
      seen_[name] = node.object;
    }
    run_controller();
    for (const auto& node : unsent_) land(node);
    const bool is_timed = std::ranges::any_of(seen_, [](const auto& one) {
      const auto& turn = one.second.turn;
      return turn && turn->state != Turn::State::Failed && turn->down_since != WallTime();
    });
    if (is_timed) time_ += 5min;
    quiet = serial_ == before ? quiet + 1 : 0;
  }
  expect(quiet == quiet_rounds, "the writes come to an end");
}

/// With no person's help.
void SimulatedFleet::check_taken_back(const Pool& pool) {
  if (!pool.memory.halt || !pool.memory.halt->undoes || pool.deleted) return;
  for (const auto& [name, node] : nodes_) {
    const Order& order = node.object.order_for(pool.name);
    const NodeReport* report = pool.report_of(node.object);
    if (node.dead || node.object.skipped || !pool.matches(node.object) || order.before == pool.revision) continue;
    // A drain or a reboot may have to wait for other nodes, and any turn for another pool's failure.
    const bool is_held = node.object.turn || (report != nullptr && (pool.drains(*report) || pool.reboots(*report)));
    expect(order.before.empty() || is_held, "the nodes that took a revision that failed go back");
  }
}

/// Until each has a good revision and is not halted.
void SimulatedFleet::mend_pools() {
  for (int round = 0; round < 4; ++round) {
    for (auto& [name, pool] : pools_) {
      if (is_bad(pool.revision) || is_sick(pool.revision)) edit(pool, /*bad=*/false);
      const auto has_failed = [&](const auto& node) {
        const Turn* turn = pool.turn_of(node.second.object);
        return turn != nullptr && turn->state == Turn::State::Failed;
      };
      if (pool.memory.halt || std::ranges::any_of(nodes_, has_failed)) retry(pool);
    }
    run_until_quiet();
  }
}

void SimulatedFleet::check_finished(const SimulatedNode& node) {
  const PoolNode& object = node.object;
  expect(!object.turn && !object.shielded && !object.closed, "nothing of a turn is left");
  expect(!object.starting, "no startup taint is left");
  expect(
      object.reverting.empty() && object.enrolled == object.profiles && object.reports.size() == object.profiles.size(),
      "no former pool is left");
  for (const auto& [name, reverts] : reverts_) {
    const std::string has = node.committed.contains(name) ? node.committed.at(name) : "";
    if (const auto pool = pools_.find(name); pool != pools_.end() && pool->second.matches(object)) {
      expect(has == pool->second.revision && pool->second.is_done(object), "a good revision finishes");
      expect(pool->second.rollout.reboot == Reboot::Never || !node.awaiting_reboot.contains(name), "reboots happen");
    } else {
      expect(!reverts || has.empty(), "a node that leaves under Revert is reverted");
    }
  }
}

void SimulatedFleet::calm_down() {
  tell("the faults stop, and the dead stay so");
  for (auto& [name, pool] : pools_) {
    pool.rollout.paused = false;
    // A canary that owes a reboot would wait for a person.
    if (pool.rollout.canary > 0) pool.rollout.reboot = Reboot::IfRequired;
    if (pool.rollout.drain == Drain::Never) pool.rollout.drain = Drain::IfRequired;
  }
  run_until_quiet();
  for (const auto& [name, pool] : pools_) check_taken_back(pool);

  tell("the nodes that are down are skipped, and the pools are mended");
  for (auto& [name, node] : nodes_) {
    node.object.cordoned = node.ailing = false;
    node.object.skipped = node.dead;
    // What a pool has left behind under Retain is for a person to mend.
    std::erase_if(node.committed, [&](const auto& one) {
      return !reverts_.at(one.first) && is_sick(one.second) && !is_among(one.first, node.object.profiles);
    });
    node.post_readiness();
    written(node, "someone");
  }
  mend_pools();
  for (const auto& [name, node] : nodes_) {
    if (!node.dead) check_finished(node);
  }

  tell("the dead come back");
  for (auto& [name, node] : nodes_) {
    node.dead = node.object.skipped = false;
    node.post_readiness();
    written(node, "someone");
  }
  mend_pools();
  for (const auto& [name, node] : nodes_) check_finished(node);
  const Fleet later = decide(view(), time_ + 24h);
  for (const auto& [name, pool] : pools_)
    expect(!pool.deleted && later.pools.at(name).memory == pool.memory, "the pools come to rest");
  for (const auto& node : later.nodes)
    expect(decided_part(node) == decided_part(seen_.at(node.name)), "the nodes come to rest");
}

}  // namespace nodesmith
