// What release 79d20cf stored opens whole. docs/develop/formats.md says what its files are.
#include <fcntl.h>
#include <sys/stat.h>

#include "agent/engine/apply/handover.h"
#include "agent/engine/plan/intent.h"
#include "agent/engine/plan/node_status.h"
#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"
#include "agent/pool/profile_objects.h"
#include "agent/pool/records.h"
#include "base/digest.h"
#include "base/places.h"
#include "tests/unit/engine/stand_in_node.h"

namespace nodesmith {
namespace {

/// The tests run in the project's folder.
const NodeRoot& release() {
  static const NodeRoot root = must(NodeRoot::open("tests/released/79d20cf"));
  return root;
}

std::string released(const std::string& path) { return must(release().read("/" + path)).value(); }

/// Each value of `stored` is still there in `now`, which may have more.
void check_kept(const std::string& stored, const std::string& now) {
  Json before = json_from(stored);
  REQUIRE(before.erase("version") == 1);
  for (const auto& difference : Json::diff(before, json_from(now))) {
    CAPTURE(json_text(difference));
    CHECK(text_at(difference, {"op"}) == "add");
  }
}

/// Each line of NAME.txt is "MODE SECONDS PATH".
void lay_out_released(const std::string& name, const Scratch& node) {
  std::filesystem::copy("tests/released/79d20cf/" + name, node.outside(""),
                        std::filesystem::copy_options::recursive | std::filesystem::copy_options::overwrite_existing |
                            std::filesystem::copy_options::copy_symlinks);
  for (const auto& line : split(trim(released(name + ".txt")), '\n')) {
    const Strings columns = split(line, ' ');
    const std::string path = node.outside(columns.at(2));
    const timespec time{.tv_sec = parse_integer(columns[1]).value()};
    const std::array times = {time, time};
    REQUIRE(chmod(path.c_str(), static_cast<mode_t>(parse_integer(columns[0], 8).value())) == 0);
    REQUIRE(utimensat(AT_FDCWD, path.c_str(), times.data(), 0) == 0);
  }
}

/// The node as the release left it, with a third revision switched in and its last script running.
struct ReleasedNode : StandInNode {
  ReleasedNode() {
    lay_out_released("unfinished", files);
    files.write("/proc/sys/vm/swappiness", "13\n");
    files.write("/sys/module/br_netfilter/initstate", "live\n");
    start("app.service");
    packages = {"lab-one"};
    for (const auto& [place, image] : must(read_ledger(node.root)).images) {
      for (const auto& [name, held] : image.names) images[name] = held.id;
    }
    programs["true"] = [](const Command&) { return exits(0); };
  }

  [[nodiscard]] std::string third_revision() const {
    return text_at(json_from(files.read(places::handover)), {"ledger", "owners", "nodeprofile/p", "documents"});
  }

  static bool may_write() {
    if (geteuid() != 0) WARN("only root can give the release's files back to root");
    return geteuid() == 0;
  }

  void check_revision(int number) {
    CAPTURE(number);
    CHECK(files.read("/etc/app/text") == cat("revision ", number, '\n'));
    CHECK_THAT(files.read(kubelet_config), Catch::Contains(cat("maxPods: 7", number)));
    CHECK_THAT(files.read(containerd_config), Catch::Contains(cat("oom_score = ", number)));
    CHECK_THAT(files.read("/opt/app/bin/serve"), Catch::Contains(number == 3 ? "# 3" : "# 1"));
    CHECK(files.read("/proc/sys/vm/swappiness") == cat('1', number, '\n'));
    NodeStatus status = must(read_node_status(node.root));
    must(add_planned_drift(node, status));
    for (const auto& drift : status.drift) FAIL_CHECK(drift.problem.text());
  }

  void check_removal() {
    const Report report = remove_all();
    CHECK(outcome_of(report) == "Applied");
    CHECK(reasons_of(report.warnings) == Strings{"LeftInPlace at package lab-one"});
    CHECK(is_among("job install-undo", events));
    CHECK(images.empty());
    CHECK(!runs("app.service"));
    CHECK(snapshot() == original);
  }

  /// With the folders that the lab's node had too.
  const std::map<std::string, std::string> original = [this] {
    lay_out_released("original", files);
    for (const char* folder :
         {"/etc/modules-load.d", "/etc/sysctl.d", "/etc/systemd/system/multi-user.target.wants", "/usr/local/bin"})
      std::filesystem::create_directories(files.outside(folder));
    auto all = snapshot();
    std::filesystem::remove_all(files.outside("/opt/app"));
    return all;
  }();
};

TEST_CASE_METHOD(ReleasedNode, "a released ledger, undo log and handover lose nothing when they are read") {
  const std::string stored_ledger = files.read(places::ledger);
  const Ledger ledger = must(parse_ledger(stored_ledger));
  check_kept(stored_ledger, print_ledger(ledger));
  const OwnerRecord& record = ledger.owners.at("nodeprofile/p");
  CHECK(must(stored_owner("nodeprofile/p", record)).revision == record.revision);
  CHECK(ledger.history.back().fault.value().log == Strings{"no licence"});

  const std::string stored_log = files.read(places::undo_log);
  const UndoLog log = must(parse_undo_log(stored_log, places::undo_log));
  check_kept(stored_log, print_undo_log(log));

  const std::string stored_handover = files.read(places::handover);
  request.owners = must(read_input({{"documents", third_revision()}})).owners;
  must(write_handover(node.root, find_handover(node.root, log, request).value()));
  check_kept(stored_handover, files.read(places::handover));
}

TEST_CASE_METHOD(ReleasedNode,
                 "a release's unfinished change is undone, and its revisions are rolled back and removed") {
  if (!may_write()) return;
  CHECK(outcome_of(recover_node(node, 0s)) == "Undone");
  CHECK(is_among("job slow-undo", events));
  check_revision(2);

  CHECK(outcome_of(make_change(node, {.action = Action::Rollback})) == "Applied");
  check_revision(1);
  check_removal();
}

TEST_CASE_METHOD(ReleasedNode, "a change that a release has handed over is carried on") {
  if (!may_write()) return;
  files.write(places::job_result, "");
  CHECK(outcome_of(apply(third_revision())) == "Applied");
  CHECK(events.empty());
  check_revision(3);
  check_removal();
}

TEST_CASE("a released revision reads as the same revision") {
  const Json secret = json_from(released("revision.json"));
  const std::string documents = from_base64(text_at(secret, {"data", names::documents})).value();
  const Owner owner = must(read_input({{"revision", documents}})).owners.at(0);
  CHECK(owner.name == "nodeprofile/pool01");
  CHECK(owner.revision == text_at(secret, {"metadata", "labels", names::revision}));
  CHECK(owner.essence == documents);
}

TEST_CASE("a released turn and report lose nothing when they are read or written") {
  const auto [file, turn_state, report_state] = GENERATE(table<std::string, Turn::State, NodeReport::State>(
      {{"node-changing.json", Turn::State::Granted, NodeReport::State::Changing},
       {"node-failed.json", Turn::State::Failed, NodeReport::State::Failed}}));
  const Json object = json_from(released(file));
  const auto annotations = texts_at(object, {"metadata", "annotations"});
  const PoolNode node = node_from(object);

  CHECK(node.turn.value().state == turn_state);
  CHECK(node.reports.at("pool01").state == report_state);
  check_kept(annotations.at(names::turn), turn_text(*node.turn));
  check_kept(annotations.at(cat(names::report_prefix, "pool01")), report_text(node.reports.at("pool01")));
  check_kept(annotations.at(names::advertisements), advertisements_text(node.advertisements));
  Json patched = object;
  if (const Json patch = node_patch(object, node); !patch.is_null()) patched.merge_patch(patch);
  const PoolNode after = node_from(patched);
  CHECK((after.turn == node.turn && after.reports == node.reports));
  // Its cordon has become our taint.
  CHECK(after.closed == annotations.contains(names::cordoned));
  CHECK_FALSE(flag_at(patched, {"spec", "unschedulable"}));
}

TEST_CASE("a released profile's halt still holds") {
  const Pool pool = pool_from(json_from(released("profile.json")));
  CHECK(pool.revision == node_from(json_from(released("node-failed.json"))).turn.value().revision);
  CHECK(pool.memory.halt.value().node == "pool01-node1");
  CHECK(pool.way_back() == pool.history.at(pool.history.size() - 2).revision);
}

}  // namespace
}  // namespace nodesmith
