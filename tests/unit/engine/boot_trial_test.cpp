// What a change makes of a trial boot that has come and gone. The lab has the boots themselves.
#include "agent/engine/resources/scripts.h"
#include "tests/unit/engine/stand_in_node.h"

namespace nodesmith {
namespace {

/// The profile "a" has set up a trial.
struct NodeWithTrial : StandInNode {
  NodeWithTrial() {
    files.write("/boot/grub/grub.cfg", R"(load_env
if [ "${next_entry}" ] ; then
   set default="${next_entry}"
   set next_entry=
   save_env next_entry
else
   set default="0"
fi
menuentry 'Linux' {
  insmod ext2
  linux /boot/vmlinuz ro
}
source $prefix/custom.cfg
)");
    std::string environment = "# GRUB Environment Block\n";
    environment.resize(1024, '#');
    files.write("/boot/grub/grubenv", environment);
    files.write("/proc/cmdline", "BOOT_IMAGE=/boot/vmlinuz ro\n");
    REQUIRE(outcome_of(apply(profile_with("kernelArgs: {add: [iommu=pt]}", "a"))) == "Applied");
  }

  [[nodiscard]] Ledger stored() const { return must(read_ledger(node.root)); }
};

TEST_CASE_METHOD(NodeWithTrial, "a trial's reboot is owed by its owner alone, and only in the boot that set it up") {
  CHECK(outcome_of(apply(profile_with("sysctls: {vm.swappiness: '10'}", "b"))) == "Applied");
  CHECK(owes_reboot(stored(), "nodeprofile/a", "first-boot"));
  CHECK_FALSE(owes_reboot(stored(), "nodeprofile/b", "first-boot"));
  CHECK_FALSE(owes_reboot(stored(), "nodeprofile/a", "later-boot"));
}

TEST_CASE_METHOD(NodeWithTrial, "any change takes back kernel arguments whose trial boot has not passed") {
  files.write("/proc/sys/kernel/random/boot_id", "later-boot\n");
  const Report report = apply(profile_with("sysctls: {vm.swappiness: '10'}", "b"));
  CHECK(outcome_of(report) == "Applied");
  CHECK(is_among("BootFailed at kernelArgs", reasons_of(report.warnings)));
  CHECK_FALSE(stored().owners.contains("nodeprofile/a"));
  CHECK(stored().trial() == nullptr);
}

}  // namespace
}  // namespace nodesmith
