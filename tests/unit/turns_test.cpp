#include "agent/pool/turns.h"

#include <rapidcheck.h>

#include <sstream>

#include "agent/pool/node_condition.h"
#include "tests/unit/simulated_fleet.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

using Said = NodeReport::State;

TEST_CASE("whatever happens in whatever order, the budget holds and a good revision finishes") {
  rc::detail::TestParams parameters;
  parameters.seed = 7;
  parameters.maxSuccess = 200;
  parameters.disableShrinking = true;
  const auto one_case = [] {
    SimulatedFleet fleet(*rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<std::uint32_t>()));
    for (int steps = *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(100, 1500)); steps > 0; --steps) fleet.step();
    fleet.calm_down();
    if (!fleet.violation().empty()) RC_FAIL(cat(fleet.story(), "broken: ", fleet.violation()));
  };
  const auto result = rc::detail::checkTestable(one_case, rc::detail::TestMetadata(), parameters);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  INFO(report.str());
  REQUIRE(result.is<rc::detail::SuccessResult>());
}

/// Four nodes that wait for revision "new" of pool "p", which may change two at once after one canary.
struct Rollout {
  Rollout() {
    pool() = {.name = "p", .revision = "new", .selector = {{"pool", "p"}}, .rollout = {.max_unavailable = {2, false}}};
    for (const char* name : {"0", "1", "2", "3"}) {
      fleet.nodes.push_back({.name = name,
                             .version = "1",
                             .labels = pool().selector,
                             .agents = {{"p", "new"}},
                             .reports = {{"p", {.revision = "new", .applied = "old"}}}});
    }
  }

  Pool& pool() { return fleet.pools["p"]; }
  PoolNode& node(std::size_t index) { return fleet.nodes.at(index); }
  NodeReport& report(std::size_t index) { return node(index).reports.at("p"); }

  /// The names of the nodes that have a turn, once the controller has nothing more to write.
  std::string turns() {
    for (int round = 0; round < 3; ++round) {
      fleet = decide(fleet, time);
      for (auto& one : fleet.nodes) one.version += '+';
    }
    std::string names;
    for (const auto& one : fleet.nodes) names += one.turn ? one.name : "";
    return names;
  }

  void take_turn(std::size_t index, Said outcome) {
    REQUIRE(node(index).turn);
    report(index).turn = node(index).turn->id;
    report(index).state = outcome;
    report(index).changed = outcome == Said::Applied;
  }

  Fleet fleet;
  WallTime time = *parse_utc("2030-01-04T12:00:00Z");  // A Friday.
};

TEST_CASE_METHOD(Rollout, "the others begin once the canary has been Ready for the soak") {
  pool().rollout.soak = 10min;
  CHECK(turns() == "0");
  take_turn(0, Said::Applied);
  node(0).ready = PoolNode::Ready::No;
  CHECK(turns().empty());
  time += 1h;
  CHECK(turns().empty());
  node(0).ready = PoolNode::Ready::Yes;
  CHECK(turns().empty());
  time += 10min;
  CHECK(turns() == "12");
}

TEST_CASE_METHOD(Rollout, "a node that had nothing to change is no canary") {
  report(0).state = Said::Applied;
  CHECK(turns() == "1");
}

TEST_CASE_METHOD(Rollout, "a halt outlasts a pause and the failed node, and ends with a retry") {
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
  node(0).ready = PoolNode::Ready::Unknown;
  CHECK(turns() == "1");
  take_turn(1, Said::Failed);
  node(0).ready = PoolNode::Ready::Yes;
  CHECK(turns() == "1");
  pool().retry = "1";
  CHECK(turns() == "1");
  CHECK(node(1).turn->state == Turn::State::Granted);
}

TEST_CASE_METHOD(Rollout, "a failure halts the revision even if its node has left the pool meanwhile") {
  CHECK(turns() == "0");
  take_turn(0, Said::Changing);
  node(0).labels.clear();
  CHECK(turns() == "0");
  report(0).state = Said::Failed;
  if (GENERATE(true, false)) node(0).agents.clear();
  CHECK(turns().empty());
  CHECK(pool().memory.halt);
}

TEST_CASE_METHOD(Rollout, "outside the window only a node with the startup taint gets a turn") {
  pool().rollout.window = must(Window::parse("Sat 02:00-06:00"));
  node(3).starting = true;
  CHECK(turns() == "3");
  time += 15h;
  CHECK(turns() == "03");
}

TEST_CASE_METHOD(Rollout, "a turn that is not taken does not outlast the window for long") {
  pool().rollout.window = must(Window::parse("Fri 11:00-12:01"));
  CHECK(turns() == "0");
  time += 5min;
  CHECK(turns() == "0");
  time += 1h;
  CHECK(turns().empty());
}

TEST_CASE_METHOD(Rollout, "a node that has the revision but is unhealthy is no canary") {
  CHECK(turns() == "0");
  take_turn(0, Said::Failed);
  report(0).applied = "new";
  report(0).changed = report(0).broken = true;
  CHECK(turns() == "0");
  pool().retry = "1";
  CHECK(turns() == "0");
}

TEST_CASE_METHOD(Rollout, "an ordinary change writes a node's condition once before and once after") {
  Json object;
  Strings written;
  const auto look = [&] {
    turns();
    const auto statuses = summarise(pool(), fleet.nodes, time).nodes;
    const Json patch = condition_patch(object, {{"p", *std::ranges::find(statuses, "1", &PoolNodeStatus::node)}}, time);
    if (patch.is_null()) return;
    object = patch;
    written.push_back(text_at(items_at(patch, {"status", "conditions"}).front(), {"reason"}));
  };
  for (const char* revision : {"old", "new"}) {
    report(1).revision = revision;
    look();
  }
  pool().rollout.canary = 0;
  look();
  take_turn(1, Said::Changing);
  look();
  report(1).state = Said::Applied;
  report(1).applied = "new";
  look();
  CHECK(written == Strings{"Progressing", "Applied"});
}

TEST_CASE_METHOD(Rollout, "our cordon stays on a node only if its undo has failed") {
  report(0).needs_drain = true;
  CHECK(turns() == "0");
  CHECK(node(0).turn->state == Turn::State::Draining);
  CHECK(node(0).cordoned);
  node(0).turn->state = Turn::State::Granted;
  take_turn(0, Said::Failed);
  report(0).broken = GENERATE(true, false);
  CHECK(turns() == "0");
  CHECK(node(0).cordoned == report(0).broken);
}

}  // namespace
}  // namespace nodesmith
