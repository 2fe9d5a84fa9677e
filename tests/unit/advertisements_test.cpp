#include "agent/pool/advertisements.h"

#include "agent/pool/node_objects.h"
#include "agent/pool/records.h"
#include "agent/pool/runtime_classes.h"
#include "agent/pool/smoke_objects.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

using Catch::Matchers::Contains;
using State = SmokePod::State;

Advertisement advertisement_named(const std::string& name) {
  return {.name = name,
          .digest = "d1",
          .enabling = {{"plugin", "on"}},
          .ready = {{ready_label(name), "true"}, {"shared", "true"}},
          .handler = name,
          .class_selector = {{ready_label(name), "true"}},
          .overhead = {{"cpu", "1"}}};
}

/// Node "n" of pool "p" has applied revision "r", which advertisements "a", and its checks pass.
struct Site {
  Site() {
    pool() = {.name = "p",
              .revision = "r",
              .selector = {{"pool", "p"}},
              .advertisements = {{"r", {advertisement_named("a")}}}};
    fleet.nodes.push_back({.name = "n",
                           .labels = pool().selector,
                           .reports = {{"p", {.revision = "r", .applied = "r", .passing = {"a"}}}},
                           .boot_id = "b1"});
  }

  Pool& pool() { return fleet.pools["p"]; }
  PoolNode& node() { return fleet.nodes.front(); }
  NodeReport& report() { return node().reports.at("p"); }
  Advertisement& advertisement() { return pool().advertisements.at("r").front(); }
  SmokePod& pod() { return pods.at({"n", "a"}); }
  std::string why() { return node().advertisements.at("a").why; }

  void fail_check() {
    report().passing.clear();
    report().failing = {{"a", "no device"}};
  }

  /// One pass, with its pods created and deleted.
  void step() {
    const SmokePlan plan = decide_advertisements(fleet, pods, time);
    std::erase_if(pods, [&](const auto& one) { return !plan.keep.contains(one.first); });
    for (const auto& order : plan.start)
      pods[{order.node, order.advertisement.name}] = {State::Running, "ns/smoke", cat(++started), order.proof, time};
  }

  /// The names of the node's labels, once there is nothing more to write.
  std::string settle() {
    for (int i = 0; i < 3; ++i) step();
    const auto before = std::tuple(node().labels, node().advertisements, started);
    step();
    REQUIRE((before == std::tuple(node().labels, node().advertisements, started)));
    Strings names;
    for (const auto& [name, value] : node().labels) names.push_back(replace_all(name, ready_label(""), "ready/"));
    std::erase(names, "pool");
    return join(names, " ");
  }

  Fleet fleet;
  SmokePods pods;
  WallTime time = WallTime() + 24h;
  int started = 0;
};

/// The advertisement has a smoke pod, and the first one is running.
struct SmokeSite : Site {
  SmokeSite() {
    advertisement().smoke = {.image = "example.com/smoke", .timeout = 1min};
    REQUIRE(settle() == "plugin");
  }

  std::string end_pod(State state) {
    pod().state = state;
    return settle();
  }
};

const std::string all_labels = "plugin ready/a shared";

TEST_CASE_METHOD(Site, "ready labels follow the checks, and enabling labels stay once they have passed") {
  const NodeReport passing = report();
  node().labels["shared"] = "someone else's";
  fail_check();
  CHECK(settle().empty());
  report() = passing;
  CHECK(settle() == all_labels);
  fail_check();
  CHECK(settle() == "plugin");
  CHECK(why() == "no device");
}

TEST_CASE_METHOD(Site, "a runtime that is leaving loses all its labels, and says so") {
  settle();
  report().passing.clear();
  report().leaving = {"a"};
  report() = report_from(report_text(report())).value();
  CHECK(settle().empty());
  CHECK(why() == "it is being removed");
}

TEST_CASE_METHOD(Site, "an offer is ready only once its resources are allocatable") {
  advertisement().allocatable = {"x/core", "x/memory"};
  node().allocatable = {"x/core"};
  CHECK(settle() == "plugin");
  CHECK(why() == "the node has no allocatable x/memory");
  node().allocatable = advertisement().allocatable;
  CHECK(settle() == all_labels);
}

TEST_CASE_METHOD(Site, "a label that offers share stays while any of them is ready") {
  pool().advertisements.at("r").push_back(advertisement_named("b"));
  report().passing = {"a", "b"};
  settle();
  fail_check();
  report().passing = {"b"};
  CHECK(settle() == "plugin ready/b shared");
}

TEST_CASE_METHOD(Site, "a ceded label is neither set nor taken") {
  advertisement().ceded_under = {{"installer", "true"}};
  node().labels["installer"] = "true";
  CHECK(settle() == "installer plugin ready/a");
  node().labels["shared"] = "true";
  fail_check();
  CHECK(settle() == "installer plugin shared");
  report() = {};
  CHECK(settle() == "installer shared");
}

TEST_CASE_METHOD(Site, "labels follow the revision that the node has applied, and only ours go with an offer") {
  const bool foreign = GENERATE(false, true);
  if (foreign) node().labels["plugin"] = "on";
  pool().revision = report().revision = "next";
  pool().advertisements["next"] = {};
  CHECK(settle() == all_labels);
  report().applied = "next";
  CHECK(settle() == (foreign ? "plugin" : ""));
  CHECK(node().advertisements.empty());
}

TEST_CASE_METHOD(Site, "a node cannot report or record its way to a label, or out of one of Kubernetes'") {
  SECTION("of a pool that does not match it") { node().labels.clear(); }
  SECTION("of an offer that its revision lacks") { pool().advertisements.at("r").clear(); }
  CHECK(settle().empty());

  const Labels guarded = {{"node-restriction.kubernetes.io/untrusted", "true"}};
  node().labels.insert(guarded.begin(), guarded.end());
  node().advertisements["forged"] = {.ready = guarded};
  CHECK(settle() == guarded.begin()->first);
}

TEST_CASE_METHOD(Site, "while a revision or a report is lacking, labels stay") {
  settle();
  SECTION("the revision") { pool().advertisements.clear(); }
  SECTION("the report") { node().reports.clear(); }
  CHECK(settle() == all_labels);
}

TEST_CASE_METHOD(Site, "an agent that removes a handler of an unreadable revision does not wait for ever") {
  settle();
  const bool recorded = GENERATE(true, false);
  if (!recorded) node().advertisements.clear();
  pool().advertisements.clear();
  report().passing.clear();
  report().leaving = {"a"};
  CHECK(settle() == (recorded ? "plugin" : "plugin shared"));
}

TEST_CASE_METHOD(Site, "under Retain the labels stay, and are forgotten") {
  settle();
  SECTION("the node leaves") { node().labels.erase("pool"); }
  SECTION("the profile is deleted") { fleet.pools.clear(); }
  CHECK(settle() == all_labels);
  CHECK(node().advertisements.empty());
}

TEST_CASE_METHOD(Site, "under Revert the labels go with the report that the node is rid of the pool") {
  pool().reverts = true;
  settle();
  node().labels.erase("pool");
  CHECK(settle() == all_labels);
  node().reverting = {"p"};
  CHECK(settle() == all_labels);
  report() = {.state = NodeReport::State::Applied, .revision = empty_revision};
  step();
  CHECK(node().labels.empty());
}

TEST_CASE_METHOD(Site, "of two pools with one offer, the one with a smoke pod decides") {
  Pool& other = fleet.pools["q"] = pool();
  other.name = "q";
  other.advertisements.at("r").front().smoke = {.image = "example.com/smoke"};
  node().reports["q"] = report();
  CHECK(settle() == "plugin");
  CHECK(started == 1);
}

TEST_CASE_METHOD(SmokeSite, "a pod that has succeeded is deleted only once its verdict is on the Node") {
  pod().state = State::Succeeded;
  Fleet unwritten = fleet;
  CHECK(decide_advertisements(unwritten, pods, time).keep.size() == 1);
  CHECK(settle() == all_labels);
  CHECK(pods.empty());
  CHECK(started == 1);
}

TEST_CASE_METHOD(SmokeSite, "a pass stands while a new proof is pending, and no longer") {
  end_pod(State::Succeeded);
  SECTION("after a reboot") { node().boot_id = "b2"; }
  SECTION("after an edit") { advertisement().digest = "d2"; }
  CHECK(settle() == all_labels);
  CHECK(started == 2);
  CHECK(end_pod(State::Failed) == "plugin");
}

TEST_CASE_METHOD(SmokeSite, "a failing check drops the verdict") {
  end_pod(State::Succeeded);
  const NodeReport passing = report();
  fail_check();
  settle();
  report() = passing;
  CHECK(settle() == "plugin");
  CHECK(started == 2);
}

TEST_CASE_METHOD(SmokeSite, "a pod that has failed stays, until a retry or the end of its rest") {
  pod().words = "exit status 1: wrong sum";
  end_pod(State::Failed);
  time += smoke_rest - 1s;
  settle();
  CHECK(why() == "the smoke pod ns/smoke has failed: exit status 1: wrong sum");
  CHECK(pod().uid == "1");
  SECTION("a retry") { pool().retry = "now"; }
  SECTION("the rest") { time += 1s; }
  settle();
  CHECK(pod().uid == "2");
  CHECK(end_pod(State::Succeeded) == all_labels);
}

TEST_CASE_METHOD(SmokeSite, "the timeout runs only for a pod that is scheduled, and says how far it got") {
  const auto [state, words] = GENERATE(table<State, std::string>({{State::Unscheduled, "waits to be scheduled"},
                                                                  {State::Starting, "did not start within 60s"},
                                                                  {State::NoImage, "says nothing of the runtime"},
                                                                  {State::Running, "did not finish within 60s"}}));
  time += 59s;
  end_pod(state);
  CHECK_FALSE(node().advertisements.at("a").failure);
  time += 1s;
  settle();
  CHECK_THAT(why(), Contains(words));
  CHECK(node().advertisements.at("a").failure.has_value() == (state != State::Unscheduled));
}

TEST_CASE_METHOD(SmokeSite, "no smoke pod runs in a turn, or outlives what it is for") {
  SECTION("a turn") { node().turn = Turn(); }
  SECTION("a failing check") { fail_check(); }
  SECTION("the offer goes") { pool().advertisements.at("r").clear(); }
  SECTION("the profile goes") { fleet.pools.clear(); }
  SECTION("the node goes") { node() = {.name = "another"}; }
  settle();
  CHECK(pods.empty());
}

TEST_CASE_METHOD(SmokeSite, "a pod that someone deletes gives no verdict") {
  pod().leaving = true;
  end_pod(State::Failed);
  CHECK_FALSE(node().advertisements.at("a").failure);
  CHECK(pod().uid == "2");
}

TEST_CASE_METHOD(SmokeSite, "labels and verdicts come back from the Node as they were written") {
  end_pod(State::Failed);
  node().reports.clear();
  Json object = {{"metadata", {{"name", "n"}, {"labels", {{"shared", "true"}}}}}};
  object.merge_patch(node_patch(object, node()));
  const PoolNode read = node_from(slim_node(object));
  CHECK(read.labels == node().labels);
  CHECK((read.advertisements == node().advertisements));
  CHECK(node_patch(object, read).is_null());
}

TEST_CASE("a smoke pod's words are masked, and do not change with the rest of the cluster") {
  const auto words_of = [](const char* status) {
    return smoke_pod_from(slim_smoke_pod({{"status", json_from(status)}})).words;
  };
  CHECK(words_of(R"({"phase": "Failed", "containerStatuses": [{"state": {"terminated":
          {"exitCode": 3, "reason": "Error", "message": "password=hunter2\nwrong sum\n"}}}]})") ==
        "exit status 3: password=*** | wrong sum");
  CHECK(words_of(R"({"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "message":
          "0/9 nodes are available: 1 Insufficient nvidia.com/gpu. preemption: 1 Insufficient cpu."}]})") ==
        "the node has too little free nvidia.com/gpu");
}

TEST_CASE_METHOD(Site, "a class is as the first pool's present revision says, and is wanted while a node has it") {
  Pool& other = fleet.pools["q"] = pool();
  other.name = "q";
  pool().revision = "next";
  pool().advertisements["next"] = {advertisement_named("a")};
  pool().advertisements["next"].front().overhead = {{"cpu", "2"}};
  CHECK(wanted_classes(fleet).at("a").spec.overhead == Labels{{"cpu", "2"}});

  other.mode = Mode::Plan;
  pool().advertisements["next"].clear();
  CHECK(wanted_classes(fleet).contains("a"));
  report().applied = "next";
  CHECK(wanted_classes(fleet).empty());
}

}  // namespace
}  // namespace nodesmith
