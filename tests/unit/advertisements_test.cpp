#include "agent/pool/advertisements.h"

#include "agent/pool/advertisement_summary.h"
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

/// Node "n" of pool "p" has applied revision "r", which advertises "a", and its checks pass.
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

/// As deploy/smoke/cuda writes it, with `changes` on top.
std::string card_summary(int memory, const std::string& changes = "{}") {
  Json line = {{"program", "nodesmith-cuda-smoke"},
               {"card", "GPU-1"},
               {"memoryMiB", memory},
               {"heldFrom", 1000},
               {"heldUntil", 21000},
               {"excessRefused", true}};
  line.merge_patch(json_from(changes));
  return json_text(line) + '\n';
}

/// The advertisement shares cards, and its first smoke pod is running.
struct SharingSite : SmokeSite {
  SharingSite() {
    advertisement().sharing = {"x/memory", "unit"};
    node().labels["unit"] = "1G";
  }

  SharingRecord& sharing() { return node().advertisements.at("a").sharing; }
  SmokePod& share(int units) { return pods.at({"n", cat("a-share-", units)}); }
  bool is_ready() { return contains(settle(), "ready/a"); }

  void pass_first(const std::string& summary = card_summary(1024)) {
    pod().summary = summary;
    end_pod(State::Succeeded);
  }

  void end_pair(const std::string& smaller = card_summary(1024), const std::string& larger = card_summary(2048)) {
    share(1).state = share(2).state = State::Succeeded;
    share(1).summary = smaller;
    share(2).summary = larger;
    settle();
  }
};

TEST_CASE_METHOD(SharingSite, "sharing is verified by two pods at once, for which a new node's label waits") {
  pass_first();
  CHECK(sharing().verdict == "Pending");
  CHECK_FALSE(is_ready());
  CHECK(pods.size() == 2);
  end_pair(card_summary(1024), card_summary(2048, R"({"heldFrom": 6000, "heldUntil": 26000})"));
  CHECK(sharing().verdict == "Verified");
  CHECK(sharing().evidence == "1024 MiB of GPU-1 and 2048 MiB of GPU-1, together for 15000 ms");
  CHECK(is_ready());
  CHECK(pods.empty());
  CHECK((advertisements_from(advertisements_text(node().advertisements)) == node().advertisements));
  CHECK_THAT(tally_advertisements(fleet.nodes, "p").at(0).groups.at(0).text, Contains("ready; sharing is verified"));

  node().boot_id = "b2";
  settle();
  pass_first();
  CHECK(sharing().verdict == "Pending");
  CHECK(is_ready());
}

TEST_CASE_METHOD(SharingSite,
                 "what the two pods have not shown is unverified, and what they disprove takes the label") {
  const auto [smaller, unit, verdict, words] = GENERATE(table<std::string, std::string, std::string, std::string>({
      {card_summary(1024, R"({"card": "GPU-2"})"), "1Gi", "Unverified", "different cards"},
      {card_summary(1024, R"({"heldFrom": 21000, "heldUntil": 41000})"), "1Gi", "Unverified", "did not run at once"},
      {card_summary(1024, R"({"excessRefused": false})"), "1Gi", "Unverified", "too much"},
      {card_summary(1024), "1", "Unverified", "size of a unit"},
      {"done", "1Gi", "Unverified", "no summary"},
      {card_summary(1024, R"({"card": "a\nb"})"), "1Gi", "Unverified", "no summary"},
      {card_summary(1500), "1Gi", "Failed", "1 unit of memory sees 1500 MiB"},
      {card_summary(512), "512Mi", "Failed", "2 units of memory sees 2048 MiB"},
      {card_summary(2048), "", "Failed", "sees no less"},
      {card_summary(1024) + card_summary(1024), "1Gi", "Failed", "sees several"},
  }));
  node().labels["unit"] = unit;
  pass_first();
  end_pair(smaller);
  CHECK(sharing().verdict == verdict);
  CHECK_THAT(sharing().message, Contains(words));
  CHECK(is_ready() == (verdict != "Failed"));
  CHECK(pods.size() == (verdict == "Failed" ? 2 : 0));
}

TEST_CASE_METHOD(SharingSite, "without the CUDA program sharing is unverified, and no pair runs") {
  SECTION("another image") { pass_first("all is well"); }
  SECTION("no smoke pod") { advertisement().smoke.reset(); }
  pool().retry = "now";
  CHECK(is_ready());
  CHECK(sharing().verdict == "Unverified");
  CHECK(started == 1);
}

TEST_CASE_METHOD(SharingSite, "a pair that finds no room is unverified after the timeout, and runs again on a retry") {
  pass_first();
  share(2).state = State::Unscheduled;
  time += 59s;
  CHECK_FALSE(is_ready());
  time += 1s;
  CHECK(is_ready());
  CHECK(sharing().verdict == "Unverified");
  CHECK(pods.empty());
  pool().retry = "now";
  CHECK(is_ready());
  end_pair();
  CHECK(sharing().verdict == "Verified");
}

TEST_CASE_METHOD(SharingSite, "a failure of sharing keeps the label off until two pods have done better") {
  pass_first();
  share(1).state = State::Failed;
  share(1).words = "1088 MiB were granted";
  CHECK_FALSE(is_ready());
  SECTION("after its rest") { time += smoke_rest; }
  SECTION("after a reboot") {
    node().boot_id = "b2";
    CHECK_FALSE(is_ready());
    pass_first();
  }
  CHECK_FALSE(is_ready());
  CHECK(sharing().verdict == "Pending");
  time += 1min;
  CHECK_FALSE(is_ready());
  CHECK_THAT(sharing().message, Contains("1088 MiB were granted"));
  pool().retry = "now";
  settle();
  end_pair();
  CHECK(is_ready());
}

TEST_CASE_METHOD(SharingSite, "a turn ends the pair with no verdict, and both run again after it") {
  pass_first();
  node().turn = Turn();
  share(1).state = State::Failed;
  settle();
  CHECK(pods.empty());
  node().turn.reset();
  settle();
  end_pair();
  CHECK(sharing().verdict == "Verified");
}

TEST_CASE_METHOD(SharingSite, "a pass from before sharing was tested stands while the test is made up for") {
  pods.clear();
  node().advertisements =
      advertisements_from(R"({"version": 1, "runtimes": [{"name": "a", "profiles": ["p"], "passed": "d1/b1"}]})");
  CHECK(is_ready());
  CHECK(sharing().verdict == "Unverified");
  pass_first();
  CHECK(is_ready());
  end_pair();
  CHECK(sharing().verdict == "Verified");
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
