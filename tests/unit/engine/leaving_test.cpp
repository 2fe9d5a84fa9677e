// When nodesmith's own files go from a running node. tests/cli/test_leaving.py has the cases that a folder can show.
#include "agent/engine/leaving.h"

#include "agent/engine/node_lock.h"
#include "base/places.h"
#include "tests/unit/engine/stand_in_node.h"

namespace nodesmith {
namespace {

/// Its only owner has been removed.
class VacatedNode : public StandInNode {
 public:
  VacatedNode() {
    REQUIRE(outcome_of(apply(profile_with("kubelet: {patch: {maxPods: 77}}"))) == "Applied");
    REQUIRE(outcome_of(make_change(node, {.action = Action::Remove, .names = {"nodeprofile/p"}})) == "Applied");
    events.clear();
  }

  [[nodiscard]] Report leave() const {
    Report report;
    leave_if_unused(node, 0s, report);
    return report;
  }

  /// Of the ledger's folder, the guard, its unit and the folder in /run.
  [[nodiscard]] std::ptrdiff_t own_files() const {
    return std::ranges::count_if(
        std::array{places::state_folder, places::guards.front(), places::boot_unit, places::run_folder},
        [&](const char* path) { return must(node.root.stat(path)).exists(); });
  }
};

TEST_CASE_METHOD(VacatedNode, "the guard and the ledger go, and systemd forgets the boot unit") {
  CHECK(own_files() == 4);
  CHECK(leave().errors.empty());
  CHECK(own_files() == 0);
  CHECK(events == Strings{"reload"});
  CHECK(leave().errors.empty());
  CHECK(own_files() == 0);
}

TEST_CASE_METHOD(VacatedNode, "the ledger stays until the node has had the reboot that it owes") {
  Ledger ledger = must(read_ledger(node.root));
  ledger.boot = BootRecord{.reboot_in = node.boot_id(), .reboot_for = {"nodeprofile/p"}};
  REQUIRE(write_ledger(node.root, ledger));
  CHECK(reasons_of(leave().warnings) == Strings{"LeftInPlace at /var/lib/nodesmith"});
  CHECK(own_files() == 4);
  files.write("/proc/sys/kernel/random/boot_id", "second-boot\n");
  CHECK(leave().warnings.empty());
  CHECK(own_files() == 0);
}

TEST_CASE_METHOD(VacatedNode,
                 "the ledger stays if the last change was not undone, or has kept the only copy of an edit") {
  Ledger ledger = must(read_ledger(node.root));
  SECTION("not undone") { ledger.history.back().ending = Ending::UndoFailed; }
  SECTION("a copy") { ledger.history.back().copies = {"/var/lib/nodesmith/replaced/a/etc/a"}; }
  REQUIRE(write_ledger(node.root, ledger));
  CHECK(reasons_of(leave().warnings) == Strings{"LeftInPlace at /var/lib/nodesmith"});
  CHECK(own_files() == 4);
}

TEST_CASE_METHOD(VacatedNode, "nothing goes while another change holds the lock") {
  const Lock lock = must(lock_node(node, 0s));
  const Report report = leave();
  REQUIRE(report.errors.size() == 1);
  CHECK(report.errors.front().problem.reason == Reason::NodeLocked);
  CHECK(own_files() == 4);
}

TEST_CASE_METHOD(VacatedNode, "nothing goes while another change is still to be undone") {
  files.write(places::undo_log, "{}");
  CHECK(leave().errors.empty());
  CHECK(own_files() == 4);
}

}  // namespace
}  // namespace nodesmith
