// A change is committed only if the node can still start a pod.
#include "tests/unit/engine/stand_in_node.h"

namespace nodesmith {
namespace {

const std::string no_networks = profile_with("sysctls: {user.max_net_namespaces: '0'}");

TEST_CASE_METHOD(StandInNode, "a new sandbox image is pulled before containerd restarts") {
  CHECK(outcome_of(apply(containerd_document("main: {sandboxImage: example.com/pause:2}"))) == "Applied");
  CHECK(events == Strings{"guard", "pull example.com/pause:2", "restart containerd.service"});
  CHECK(trials == 2);
  CHECK(sandboxes.empty());
}

TEST_CASE_METHOD(StandInNode, "a sandbox image that cannot be pulled restarts nothing") {
  unknown_images = {"example.com/puase:2"};
  const auto before = snapshot();
  CHECK(outcome_of(apply(containerd_document("main: {sandboxImage: example.com/puase:2}"))) ==
        "Undone: ImageFailed at pull the sandbox image example.com/puase:2");
  CHECK(events == Strings{"guard"});
  CHECK(snapshot() == before);
}

TEST_CASE_METHOD(StandInNode, "a sandbox image that may need the change's own mirror is left to the trial") {
  const bool mirror_has_it = GENERATE(true, false);
  unknown_images = {"example.com/pause:2"};
  after["restart containerd.service"] = [&] {
    if (mirror_has_it) unknown_images.clear();
  };
  CHECK(outcome_of(apply(containerd_document(
            "main: {sandboxImage: example.com/pause:2}, registry: {configs: {example.com: {host: m.example.com}}}"))) ==
        (mirror_has_it ? "Applied" : "Undone: SandboxFailed at start a trial sandbox"));
}

TEST_CASE_METHOD(StandInNode, "a sandbox that ends at once fails the change, and is removed") {
  behave(containerd, containerd_config, "busybox", {.keeps_sandboxes = false});
  CHECK(outcome_of(apply(containerd_document("main: {sandboxImage: busybox}"))) ==
        "Undone: SandboxFailed at start a trial sandbox");
  CHECK(sandboxes.empty());
}

TEST_CASE_METHOD(StandInNode, "a sysctl that leaves pods without a network is undone") {
  const auto before = snapshot();
  CHECK(outcome_of(apply(no_networks)) == "Undone: SandboxFailed at start a trial sandbox");
  CHECK(snapshot() == before);
}

TEST_CASE_METHOD(StandInNode, "a script that leaves pods without a network is undone, in either phase") {
  after["job a"] = [&] { files.write("/proc/sys/user/max_net_namespaces", "0\n"); };
  after["job a-undo"] = [&] { files.write("/proc/sys/user/max_net_namespaces", "9\n"); };
  CHECK(outcome_of(apply(profile_with(
            cat("scripts: [{name: a, content: x, undo: x, phase: ", GENERATE("Before", "After"), "}]")))) ==
        "Undone: SandboxFailed at start a trial sandbox");
}

TEST_CASE_METHOD(StandInNode, "the kubelet's clean-up of a trial sandbox does not fail the change") {
  after["guard"] = [&] { swept_trials = 2; };
  const Report report = apply(profile_with("sysctls: {vm.swappiness: '10'}"));
  CHECK(outcome_of(report) == "Applied");
  CHECK(report.warnings.empty());
  CHECK(trials == 4);
}

TEST_CASE_METHOD(StandInNode, "a node that could start no pod before is not judged by that, and the report says so") {
  files.write("/proc/sys/user/max_net_namespaces", "0\n");
  const Report report = apply(profile_with("sysctls: {vm.swappiness: '10'}"));
  CHECK(outcome_of(report) == "Applied");
  CHECK(reasons_of(report.warnings) == Strings{"UnhealthyBefore at a trial sandbox"});
}

TEST_CASE_METHOD(StandInNode, "a change of the kubelet's settings alone starts no sandbox") {
  CHECK(outcome_of(apply(profile_with("kubelet: {patch: {maxPods: 77}}"))) == "Applied");
  CHECK(trials == 0);
}

}  // namespace
}  // namespace nodesmith
