// The rules of a rollout, one by one. turns_test.cpp tries them all together.
#include "agent/pool/canary_smoke.h"
#include "agent/pool/node_condition.h"
#include "agent/pool/profile_objects.h"
#include "agent/pool/turns.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

using Said = NodeReport::State;
using Health = PoolNode::Ready;

/// Nodes "0" to "3" of pool "p" have revision "old". It is to have "new", two at once after one canary.
struct Rollout {
  Rollout() {
    add_pool("p");
    for (int count = 0; count < 4; ++count) add_node("old");
  }

  Pool& add_pool(const std::string& name) {
    return fleet.pools[name] = {.name = name,
                                .revision = "new",
                                .selector = {{"pool", "p"}},
                                .rollout = {.max_unavailable = {2, false}, .soak = 0s},
                                .history = {{.revision = "old", .proven = true, .rolled_out = true}}};
  }

  PoolNode& add_node(const std::string& has) {
    const std::string name = cat(fleet.nodes.size());
    fleet.nodes.push_back({.name = name, .uid = name, .version = "1", .labels = pool().selector});
    if (!has.empty()) fleet.nodes.back().reports["p"] = {.state = Said::Applied, .revision = has, .applied = has};
    return fleet.nodes.back();
  }

  Pool& pool() { return fleet.pools["p"]; }
  PoolNode& node(std::size_t index) { return fleet.nodes.at(index); }
  NodeReport& report(std::size_t index) { return node(index).reports.at("p"); }
  std::string order(std::size_t index) { return node(index).order_for("p").revision; }
  std::string halted() { return pool().memory.halt ? pool().memory.halt->reason : ""; }
  PoolSummary summary() { return summarise(pool(), fleet.nodes, Pacing(fleet, time)); }
  std::string phase() { return cat(name_of(summary().phase)); }

  /// As its agents would.
  void answer(PoolNode& one) const {
    for (const auto& [name, told] : one.orders) {
      const NodeReport last = one.reports.contains(name) ? one.reports.at(name) : NodeReport();
      if (is_among(told.revision, {"", last.revision}) || last.is_under_way() || is_among(one.name, silent)) continue;
      NodeReport& next =
          one.reports[name] = {.revision = told.revision, .applied = last.applied, .needs_drain = drains};
      if (is_among(one.name, refusing)) next.state = Said::Refused;
      if (last.has() != told.revision && !is_among(one.name, idle)) continue;
      next.state = Said::Applied;
      next.applied = told.revision == empty_revision ? "" : told.revision;
    }
  }

  /// The names of the nodes that have a turn, once the controller has nothing more to write.
  std::string turns() {
    for (int round = 0; round < 8; ++round) {
      SmokePlan plan;
      judge_canary_smoke(fleet, pods, time, plan);
      for (const auto& wanted : plan.start)
        pods[{wanted.node, wanted.advertisement.name}] = {SmokePod::State::Running, "smoke", "1", wanted.proof, time};
      fleet = decide(fleet, time);
      for (auto& one : fleet.nodes) {
        one.version += '+';
        one.has_just_failed = false;
        answer(one);
      }
    }
    std::string names;
    for (const auto& one : fleet.nodes) names += one.turn ? one.name : "";
    return names;
  }

  void take_turn(std::size_t index, Said outcome = Said::Applied) {
    REQUIRE(node(index).turn);
    Turn& turn = *node(index).turn;
    NodeReport& said = node(index).reports.at(turn.profile);
    turn.state = Turn::State::Granted;
    said.turn = turn.id;
    said.state = outcome;
    said.changed = true;
    said.reason = outcome == Said::Failed ? "KubeletUnhealthy" : "";
    if (outcome == Said::Applied) said.applied = said.revision == empty_revision ? "" : said.revision;
  }

  /// The order in which the nodes get turns, a wave at a time.
  std::string waves() {
    Strings all;
    for (std::string wave = turns(); !wave.empty() && all.size() < 20; wave = turns()) {
      for (const char name : wave) take_turn(static_cast<std::size_t>(name - '0'));
      all.push_back(wave);
    }
    return join(all, " ");
  }

  Fleet fleet;
  SmokePods pods;
  Strings silent;
  Strings refusing;
  Strings idle;
  bool drains = false;
  WallTime time = *parse_utc("2030-01-04T12:00:00Z");  // A Friday.
};

TEST_CASE_METHOD(Rollout, "only the canary is told an unproven revision, and the others follow after its soak") {
  pool().rollout.soak = 10min;
  CHECK(waves() == "0");
  CHECK(Strings{order(0), order(1), phase()} == Strings{"new", "old", "Soaking"});
  CHECK(node(0).shielded);
  time += 9min;
  CHECK(turns().empty());
  time += 1min;
  CHECK(waves() == "12 3");
  CHECK(phase() == "RolledOut");
  CHECK_FALSE(node(0).shielded);
}

TEST_CASE_METHOD(Rollout, "a pool whose nodes are all canaries is not rolled out before they have soaked") {
  pool().rollout.canary = 9;
  pool().rollout.soak = 1min;
  CHECK(waves() == "01 23");
  CHECK(phase() == "Soaking");
  time += 1min;
  turns();
  CHECK(phase() == "RolledOut");
}

TEST_CASE_METHOD(Rollout, "a canary that is not healthy throughout its soak fails the revision, and goes back") {
  pool().rollout.soak = 10min;
  pool().rollout.window = must(Window::parse("Fri 11:00-12:01"));
  pool().rollout.smoke = SmokeSpec{.image = "a"};
  CHECK(waves() == "0");
  const std::string reason = GENERATE("NodeNotReady", "HealthCheckFailed", "GateClosed", "SmokeFailed");
  pods.begin()->second.state = reason == "SmokeFailed" ? SmokePod::State::Running : SmokePod::State::Succeeded;
  CHECK(turns().empty());
  time += 9min;
  if (reason == "NodeNotReady") node(0).ready = GENERATE(Health::No, Health::Unknown);
  if (reason == "HealthCheckFailed") report(0).unhealthy = "it exited with 1";
  if (reason == "GateClosed") pool().gates = {"the gate a does not hold"};
  CHECK(waves() == "0");
  CHECK(halted() == reason);
  CHECK(Strings{report(0).applied, order(1), phase()} == Strings{"old", "old", "Halted"});
  CHECK_THAT(summary().message(), Catch::StartsWith("The revision is taken back. 0: [" + reason));
}

TEST_CASE_METHOD(Rollout,
                 "a gate holds turns back, may recover from one, and proves nothing while it does not answer") {
  pool().rollout.soak = 10min;
  pool().gates = {"closed"};
  CHECK(turns().empty());
  CHECK(phase() == "Gated");
  pool().gates = {};
  CHECK(turns() == "0");
  take_turn(0);
  pool().gates = {"closed"};
  CHECK(turns().empty());
  time += 1min;
  pool().gates = {};
  CHECK(turns().empty());
  time += 9min;
  pool().gates = {"silent", false};
  CHECK(turns().empty());
  time += 1h;
  pool().gates = {};
  CHECK(turns().empty());
  time += 10min;
  CHECK(turns() == "12");
}

TEST_CASE_METHOD(Rollout, "under onFailure: Halt the canary keeps the revision") {
  pool().rollout.on_failure = RolloutSpec::OnFailure::Halt;
  pool().rollout.soak = 1min;
  CHECK(waves() == "0");
  node(0).ready = Health::No;
  CHECK(turns().empty());
  CHECK(Strings{halted(), order(0)} == Strings{"NodeNotReady", "new"});
}

TEST_CASE_METHOD(Rollout, "the way back leads past edits in a row, which use the same canary, to what the node had") {
  const std::string had = GENERATE("old", "older", "");
  pool().history.clear();
  pool().rollout.soak = 1min;
  report(2) = {.state = Said::Applied, .revision = had, .applied = had};
  node(0).ready = node(1).ready = Health::No;
  CHECK(waves() == "2");
  node(0).ready = node(1).ready = Health::Yes;
  pool().revision = "newer";
  CHECK(waves() == "2");
  node(2).ready = Health::No;
  CHECK(waves() == "2");
  CHECK(report(2).applied == had);
  node(2).ready = Health::Yes;
  pool().revision = "newest";
  CHECK(waves() == "2");
}

TEST_CASE_METHOD(Rollout, "a node that is not Ready after its turn is a failure, whatever the soak") {
  pool().rollout.canary = GENERATE(0, 1);
  pool().rollout.max_unavailable = {1, false};
  CHECK(turns() == "0");
  take_turn(0);
  CHECK(turns() == "1");
  take_turn(1);
  SECTION("if it has not come back when its agent is done") {
    node(1).ready = Health::No;
    CHECK(turns() == "1");
    CHECK(halted().empty());
    time += 2min;
  }
  SECTION("or if Kubernetes notices only later") {
    CHECK(turns() == "2");
    time += 50s;
    node(1).ready = Health::Unknown;
  }
  CHECK_THAT(turns(), !Catch::Contains("2"));
  CHECK(halted() == "NodeNotReady");
  CHECK_FALSE(pool().memory.halt->undoes);
}

TEST_CASE_METHOD(Rollout, "an edit that does not cure the canary that the last one has downed is not proven by it") {
  pool().rollout.soak = 1min;
  CHECK(turns() == "0");
  take_turn(0);
  node(0).ready = Health::No;
  turns();
  pool().revision = "newer";
  CHECK(turns() == "0");
  take_turn(0);
  turns();
  time += 2min;
  CHECK(waves() == "0");
  CHECK(Strings{halted(), report(0).applied} == Strings{"NodeNotReady", "old"});
}

TEST_CASE_METHOD(Rollout, "a first revision that has taken another owner's files over is not removed when it fails") {
  pool().history.clear();
  pool().rollout.soak = 1min;
  pool().rollout.paused = true;
  for (auto& one : fleet.nodes) one.reports.clear();
  turns();
  report(0).inherits = true;
  pool().rollout.paused = false;
  CHECK(waves() == "0");
  node(0).ready = Health::No;
  CHECK(turns().empty());
  CHECK_THAT(summary().message(), Catch::StartsWith("The revision stays on 1 node"));
}

TEST_CASE_METHOD(Rollout, "a turn whose agent does not come back fails, and does not block the fix") {
  pool().rollout.max_unavailable = {1, false};
  CHECK(turns() == "0");
  take_turn(0, Said::Rebooting);
  node(0).agents = {{.profile = "p", .running = false}};
  turns();
  time += 2min;
  turns();
  CHECK_THAT(summary().message(), Catch::Contains("agent has not run"));
  pool().revision = "fixed";
  turns();
  time += 1min;
  CHECK(turns() == "01");
}

TEST_CASE_METHOD(Rollout, "a canary that owes a reboot proves nothing until it has had one, and may go down for it") {
  CHECK(turns() == "0");
  report(0).needs_reboot = true;
  take_turn(0);
  time += 1h;
  CHECK(turns().empty());
  CHECK(Strings{phase(), order(1)} == Strings{"Stuck", "old"});
  CHECK_THAT(summary().message(), Catch::Contains("unproven until its canaries have rebooted: reboot 0"));
  node(0).ready = Health::Unknown;
  CHECK(turns().empty());
  node(0).ready = Health::No;
  report(0).needs_reboot = false;
  turns();
  node(0).ready = Health::Yes;
  CHECK(waves() == "12 3");
  CHECK(halted().empty());
}

TEST_CASE_METHOD(Rollout, "a canary that dies while the pool owes it a reboot halts the pool, and is not replaced") {
  const bool dies_first = GENERATE(true, false);
  CHECK(turns() == "0");
  report(0).needs_reboot = true;
  take_turn(0);
  CHECK(turns().empty());
  if (dies_first) node(0).ready = Health::Unknown;
  pool().rollout.reboot = RolloutSpec::Reboot::IfRequired;
  pool().rollout.paused = true;
  turns();
  time += 1h;
  node(0).ready = Health::Unknown;
  pool().rollout.paused = false;
  turns();
  CHECK(Strings{phase(), order(1)} == Strings{"Halted", "old"});
}

TEST_CASE_METHOD(Rollout, "a drained canary whose kubelet dies goes back, since its agent still answers") {
  drains = true;
  pool().rollout.soak = 1min;
  CHECK(waves() == "0");
  node(0).ready = Health::Unknown;
  CHECK(waves() == "0");
  CHECK(report(0).applied == "old");
}

TEST_CASE_METHOD(Rollout, "a pool is not rolled out while the nodes that were Ready with it are down") {
  CHECK(waves() == "0 12 3");
  time += 1h;
  node(0).ready = Health::Unknown;
  turns();
  CHECK(summary().message() == "4 of 4 nodes done, 1 not Ready");
  CHECK(phase() == "RolledOut");
  for (auto& one : fleet.nodes) one.ready = Health::Unknown;
  turns();
  CHECK(phase() == "Stuck");
  for (auto& one : fleet.nodes) one.ready = Health::No;
  idle = {"0", "1", "2", "3"};
  pool().revision = "same";
  turns();
  turns();
  CHECK(phase() == "Stuck");
}

TEST_CASE_METHOD(Rollout, "nodes that were never Ready, as before a pod network, are rolled out all the same") {
  pool().rollout.soak = 1min;
  for (auto& one : fleet.nodes) one.ready = Health::No;
  CHECK(waves() == "0");
  time += 1min;
  CHECK(waves() == "12 3");
  CHECK(phase() == "RolledOut");
}

TEST_CASE_METHOD(Rollout, "a node that vanishes in its turn fails only an unproven revision") {
  const bool proven = GENERATE(false, true);
  CHECK(turns() == "0");
  if (proven) take_turn(0);
  turns();
  fleet.nodes.erase(fleet.nodes.begin() + (proven ? 1 : 0));
  CHECK(turns() == (proven ? "23" : ""));
  CHECK(halted() == (proven ? "" : "NodeVanished"));
}

TEST_CASE_METHOD(Rollout, "a node that is dead, silent, refusing, skipped or unwritable holds up only itself") {
  pool().rollout.max_unavailable = {1, false};
  const std::string flaw = GENERATE("dead", "silent", "refusing", "skipped", "unwritable", "no agent");
  CAPTURE(flaw);
  node(0).ready = flaw == "dead" ? Health::Unknown : Health::Yes;
  node(0).skipped = flaw == "skipped";
  if (flaw == "silent") silent = {"0"};
  if (flaw == "refusing") refusing = {"0"};
  if (flaw == "unwritable") node(0).unwritable = "a webhook";
  if (flaw == "no agent") node(0).agents = {{"p", "ImagePullBackOff"}};
  turns();
  time += 1min;
  CHECK(waves() == "1 2 3");
  CHECK((phase() == "RolledOut") == (flaw == "skipped"));
}

TEST_CASE_METHOD(Rollout, "a node that dies in its turn fails the revision, and does not block the fix") {
  pool().rollout.max_unavailable = {1, false};
  CHECK(turns() == "0");
  take_turn(0, Said::Changing);
  node(0).ready = Health::Unknown;
  turns();
  time += 2min;
  turns();
  CHECK(halted() == "NodeNotReady");
  pool().revision = "fixed";
  CHECK(turns() == "01");
  take_turn(1);
  CHECK(turns() == "02");
}

TEST_CASE_METHOD(Rollout, "nodes that are down or cordoned count against a change that drains") {
  drains = true;
  pool().rollout.canary = 0;
  node(2).ready = Health::Unknown;
  node(3).cordoned = true;
  CHECK(waves() == "3");
  CHECK(phase() == "Stuck");
  node(2).skipped = true;
  CHECK(waves() == "0 1");
}

TEST_CASE_METHOD(Rollout, "a fix that drains begins with the nodes that are down, if they leave no room for others") {
  drains = true;
  node(2).ready = node(3).ready = Health::No;
  CHECK(turns() == "2");
}

TEST_CASE_METHOD(Rollout, "pools that share nodes do not add their budgets up") {
  add_pool("q").rollout.max_unavailable = {4, false};
  for (auto& [name, one] : fleet.pools) one.rollout.canary = 0;
  CHECK(waves() == "01 23 01 23");
}

TEST_CASE_METHOD(Rollout, "control-plane nodes go one at a time, and are the last choice for a canary") {
  pool().rollout.max_unavailable = {4, false};
  for (const std::size_t index : {0, 1, 2}) node(index).labels["node-role.kubernetes.io/control-plane"] = "";
  CHECK(waves() == "3 0 1 2");
}

TEST_CASE_METHOD(Rollout, "spreadBy finishes one value of its label before the next") {
  add_node("old");
  pool().rollout.spread_by = "zone";
  for (std::size_t index = 0; index < 5; ++index) node(index).labels["zone"] = index % 2 == 0 ? "b" : "a";
  pool().rollout.max_unavailable = {3, false};
  CHECK(waves() == "0 24 13");
}

TEST_CASE_METHOD(Rollout, "the canaries come from canarySelector, and no other node stands in for one that is away") {
  pool().rollout.canary_selector = {{"canary", "yes"}};
  pool().rollout.canary = 2;
  CHECK(turns().empty());
  CHECK_THAT(summary().message(), Catch::Contains("canarySelector"));
  node(2).labels["canary"] = "yes";
  node(2).ready = Health::Unknown;
  CHECK(turns().empty());
  node(2).ready = Health::Yes;
  CHECK(waves() == "2 0 13");
}

TEST_CASE_METHOD(Rollout, "a node that had nothing to change is no canary") {
  idle = {"0", "1"};
  CHECK(turns() == "2");
  idle = {"0", "1", "2", "3"};
  pool().revision = "same";
  CHECK(turns().empty());
  turns();
  CHECK(phase() == "RolledOut");
}

TEST_CASE_METHOD(Rollout, "a halt outlasts a pause and the failed node, and ends with a retry") {
  pool().rollout.on_failure = RolloutSpec::OnFailure::Halt;
  CHECK(turns() == "0");
  take_turn(0, Said::Failed);
  for (const bool paused : {true, false}) {
    pool().rollout.paused = paused;
    CHECK(turns() == "0");
  }
  fleet.nodes.erase(fleet.nodes.begin());
  CHECK(turns().empty());
  pool().retry = "1";
  CHECK(turns() == "1");
}

TEST_CASE_METHOD(Rollout, "a retry goes to the node that failed") {
  pool().rollout.on_failure = GENERATE(RolloutSpec::OnFailure::Halt, RolloutSpec::OnFailure::Undo);
  node(0).ready = Health::Unknown;
  CHECK(turns() == "1");
  take_turn(1, Said::Failed);
  node(0).ready = Health::Yes;
  turns();
  pool().retry = "1";
  CHECK(turns() == "1");
  CHECK(node(1).turn->state == Turn::State::Granted);
}

TEST_CASE_METHOD(Rollout, "a failure halts the revision even if its node has left the pool meanwhile") {
  node(0).agents = {{"p"}};
  CHECK(turns() == "0");
  take_turn(0, Said::Changing);
  node(0).labels.clear();
  CHECK(turns() == "0");
  CHECK(node(0).enrolled == Strings{"p"});
  take_turn(0, Said::Failed);
  CHECK(turns().empty());
  CHECK(halted() == "KubeletUnhealthy");
}

TEST_CASE_METHOD(Rollout, "the way back is one step, even with a node away") {
  node(3).ready = Health::Unknown;
  silent = {"3"};
  for (const char* revision : {"one", "two", "three"}) {
    pool().revision = revision;
    waves();
  }
  CHECK(pool().way_back() == "two");
  pool().revision = pool().rollout.revision = "two";
  pool().rollout.soak = 1h;
  pool().gates = {"closed"};
  CHECK(waves() == "0 12");
  CHECK(pool().way_back() == "one");
  pool().rollout.revision.clear();
  pool().revision = "four";
  turns();
  CHECK(pool().way_back() == "two");
}

TEST_CASE_METHOD(Rollout, "a new node gets the last good revision while a later one is on trial or halted") {
  const int done = GENERATE(0, 1);
  CHECK(turns() == "0");
  if (done > 0) take_turn(0);
  turns();
  if (done > 0 || GENERATE(true, false)) take_turn(done, Said::Failed);
  add_node("").starting = true;
  CHECK_THAT(turns(), Catch::EndsWith("4"));
  CHECK(node(4).turn->revision == "old");
  take_turn(4);
  turns();
  CHECK_FALSE(node(4).starting);
}

TEST_CASE_METHOD(Rollout, "a new node that fails does not halt a revision that is rolled out") {
  waves();
  const bool tainted = GENERATE(true, false);
  add_node("").starting = tainted;
  CHECK(turns() == "4");
  take_turn(4, Said::Failed);
  add_node("").starting = tainted;
  CHECK(turns() == "45");
  CHECK(Strings{halted(), phase()} == Strings{"", "Stuck"});
  CHECK(node(4).starting == tainted);
  // Nodes that may have workloads are not all to be tried.
  take_turn(5, Said::Failed);
  turns();
  CHECK(halted().empty() == tainted);
}

TEST_CASE_METHOD(Rollout, "outside the window only a node that has never had workloads gets a turn") {
  pool().rollout.window = must(Window::parse("Sat 02:00-06:00"));
  add_node("").starting = true;
  add_node("").starting = true;
  node(5).occupied = true;
  CHECK(turns() == "4");
  CHECK(node(4).turn->drained);
  time += 15h;
  CHECK(turns() == "045");
  CHECK_FALSE(node(5).turn->drained);
}

TEST_CASE_METHOD(Rollout, "the startup taint waits for the node's labels, and for no pool that will not change it") {
  fleet.nodes.clear();
  add_node("");
  node(0) = {.name = "0", .uninitialised = true, .starting = true};
  turns();
  CHECK(node(0).starting);
  node(0).uninitialised = false;
  node(0).labels_due = true;
  turns();
  CHECK(node(0).starting);
  node(0).labels = pool().selector;
  silent = {"0"};
  SECTION("one that plans") { pool().mode = Mode::Plan; }
  SECTION("one that has never been valid") { pool().revision.clear(); }
  turns();
  CHECK_FALSE(node(0).starting);
}

TEST_CASE_METHOD(Rollout, "a turn that is not taken does not outlast the window for long") {
  pool().rollout.window = must(Window::parse("Fri 11:00-12:01"));
  CHECK(turns() == "0");
  time += 5min;
  CHECK(turns() == "0");
  time += 1h;
  CHECK(turns().empty());
}

TEST_CASE_METHOD(Rollout, "a drained node that registers again gets its turn and its taint back") {
  drains = true;
  CHECK(turns() == "0");
  take_turn(0);
  CHECK(turns() == "12");
  take_turn(1, Said::Changing);
  const Turn turn = *node(1).turn;
  const PoolNode again{.name = "1", .uid = "another", .version = "9", .labels = pool().selector, .starting = true};
  silent = {"1"};
  // Through the status, and with the first write to the new Node lost.
  for (int tries = 0; tries < 2; ++tries) {
    pool().held_turns = pool_from({{"status", stored_status(pool())}}).held_turns;
    node(1) = again;
    fleet = decide(fleet, time);
  }
  CHECK(turns() == "12");
  CHECK(Strings{node(1).turn->id, halted()} == Strings{turn.id, ""});
  CHECK(node(1).closed);
}

TEST_CASE_METHOD(Rollout, "a canary that takes a turn as it is withdrawn, and is then deleted, halts the pool") {
  CHECK(turns() == "0");
  pool().rollout.paused = true;
  // The status is stored, and the write to the Node fails.
  fleet.pools = decide(fleet, time).pools;
  fleet.nodes.erase(fleet.nodes.begin());
  pool().rollout.paused = false;
  CHECK(turns().empty());
  CHECK(phase() == "Halted");
}

TEST_CASE_METHOD(Rollout, "a node that comes back before its revert is asked for no repair") {
  pool().reverts = true;
  CHECK(waves() == "0 12 3");
  node(0).labels.clear();
  fleet = decide(fleet, time);
  CHECK(node(0).orders.begin()->second.repair != report(0).repair);
  node(0).labels = pool().selector;
  fleet = decide(fleet, time);
  CHECK(node(0).orders.begin()->second.repair == report(0).repair);
}

TEST_CASE_METHOD(Rollout, "a node stays closed after its turn only if its undo has failed") {
  drains = true;
  pool().rollout.on_failure = RolloutSpec::OnFailure::Halt;
  CHECK(turns() == "0");
  CHECK(node(0).turn->state == Turn::State::Draining);
  CHECK(node(0).closed);
  take_turn(0, Said::Failed);
  report(0).broken = GENERATE(true, false);
  CHECK(turns() == "0");
  CHECK(node(0).closed == report(0).broken);
}

TEST_CASE_METHOD(Rollout, "an ordinary change writes a node's condition once before and once after") {
  Json object;
  Strings written;
  const auto look = [&] {
    turns();
    const auto statuses = summary().nodes;
    const Json patch = condition_patch(object, {{"p", *std::ranges::find(statuses, "1", &PoolNodeStatus::node)}}, time);
    if (patch.is_null()) return;
    object = patch;
    written.push_back(text_at(items_at(patch, {"status", "conditions"}).front(), {"reason"}));
  };
  look();
  take_turn(0);
  look();
  for (const Said state : {Said::Changing, Said::Applied}) {
    take_turn(1, state);
    look();
  }
  CHECK(written == Strings{"Progressing", "Applied"});
}

}  // namespace
}  // namespace nodesmith
