// What the probes make of each way in which a daemon can be unwell. tests/lab has one real case of each kind.
#include "tests/unit/engine/stand_in_node.h"

namespace nodesmith {
namespace {

const std::string more_pods = profile_with("kubelet: {patch: {maxPods: 77}}");
const std::string new_handler = containerd_document(
    R"(main: {rawTOML: "[plugins.\"io.containerd.grpc.v1.cri\".containerd.runtimes.other]\nruntime_type = \"io.containerd.runc.v2\""})");

TEST_CASE_METHOD(StandInNode, "a restarted kubelet must stay well for the settling time") {
  behave(kubelet, kubelet_config, "77", {.silent_for = 30s});
  const Report report = apply(more_pods);
  CHECK(outcome_of(report) == "Applied");
  CHECK(report.warnings.empty());
  CHECK(elapsed() >= 30s + request.timing.settle);
  CHECK(elapsed() < 32s + request.timing.settle);
}

TEST_CASE_METHOD(StandInNode, "a kubelet that is unwell after a change gets the old files back") {
  const auto [behaviour, outcome, message] = GENERATE(table<Behaviour, std::string, std::string>({
      {{.starts = false}, "RestartFailed at restart kubelet.service", "it did not start"},
      {{.exits_after = 0s}, "KubeletUnhealthy at probe kubelet.service", "the kubelet has exited"},
      {{.exits_after = 9s}, "KubeletUnhealthy at probe kubelet.service", "the kubelet has exited"},
      {{.silent_for = 1h}, "KubeletUnhealthy at probe kubelet.service", "/healthz does not answer"},
      {{.renews_lease = false}, "KubeletDisconnected at probe kubelet.service", "does not renew the Lease of a"},
  }));
  behave(kubelet, kubelet_config, "77", behaviour);
  const auto before = snapshot();

  const Report report = apply(more_pods);
  REQUIRE(outcome_of(report) == "Undone: " + outcome);
  CHECK_THAT(report.errors[0].problem.message, Catch::Contains(message));
  CHECK(report.errors[0].log == Strings{"the last words of kubelet.service"});
  CHECK(snapshot() == before);
  CHECK(events == Strings{"guard", "restart kubelet.service", "restart kubelet.service"});
  CHECK(runs(kubelet));
}

TEST_CASE_METHOD(StandInNode, "a containerd that is unwell after a change gets the old files back") {
  const auto [behaviour, outcome, message] = GENERATE(table<Behaviour, std::string, std::string>({
      {{.starts = false}, "RestartFailed at restart containerd.service", "it did not start"},
      {{.exits_after = 0s}, "CriUnhealthy at probe containerd.service", "containerd is not running"},
      {{.silent_for = 1h}, "CriUnhealthy at probe containerd.service", "its socket does not answer"},
      {{.serves_cri = false}, "CriUnhealthy at probe containerd.service", "it runs, but does not serve CRI"},
      {{.runtime_ready = false}, "CriUnhealthy at probe containerd.service", "CRI says that the runtime is not ready"},
      {{.network_ready = false},
       "CriUnhealthy at probe containerd.service",
       "CRI says that the pod network is not ready"},
      {{.drops_handlers = {"other"}},
       "CriUnhealthy at probe containerd.service",
       "CRI does not serve the handler \"other\""},
  }));
  behave(containerd, containerd_config, "other", behaviour);
  const auto before = snapshot();

  const Report report = apply(new_handler);
  REQUIRE(outcome_of(report) == "Undone: " + outcome);
  CHECK(report.errors[0].problem.message == message);
  CHECK(snapshot() == before);
  CHECK(events == Strings{"guard", "restart containerd.service", "restart containerd.service"});
}

TEST_CASE_METHOD(StandInNode, "a pod network that was not ready before need not be afterwards") {
  behave(containerd, containerd_config, "", {.network_ready = false});
  start(containerd);
  CHECK(outcome_of(apply(new_handler)) == "Applied");
}

TEST_CASE_METHOD(StandInNode, "an empty unit file, which masks the kubelet, is undone") {
  request.force = true;
  const auto before = snapshot();
  const Report report = apply(kubelet_document("files: [{path: /etc/systemd/system/kubelet.service}]"));
  REQUIRE(outcome_of(report) == "Undone: KubeletUnhealthy at probe kubelet.service");
  CHECK(report.errors[0].problem.message == "its unit is masked or gone");
  CHECK(snapshot() == before);
  CHECK(runs(kubelet));
}

TEST_CASE_METHOD(StandInNode, "a script that stops the kubelet fails the change, and the undo starts it") {
  after["job halt"] = [&] { stop(kubelet); };
  const Report report = apply(profile_with("scripts: [{name: halt, content: x}]"));
  REQUIRE(outcome_of(report) == "Undone: KubeletUnhealthy at probe kubelet.service");
  CHECK(report.errors[0].problem.message == "the kubelet is stopped");
  CHECK(reasons_of(report.warnings) == Strings{"LeftInPlace at script halt of nodeprofile/p"});
  CHECK(runs(kubelet));
}

TEST_CASE_METHOD(StandInNode, "an outage of the API server is not taken for a bad change") {
  api_server_answers = GENERATE(true, false);
  after["restart kubelet.service"] = [&] { api_server_answers = false; };
  const Report report = apply(more_pods);
  CHECK(outcome_of(report) == "Applied");
  CHECK(reasons_of(report.warnings) == Strings{"ApiServerUnreachable at the Lease of a"});
}

TEST_CASE_METHOD(StandInNode, "a kubelet that exits during an outage of the API server still fails the change") {
  after["restart kubelet.service"] = [&] { api_server_answers = false; };
  behave(kubelet, kubelet_config, "77", {.exits_after = 15s});
  CHECK(outcome_of(apply(more_pods)) == "Undone: KubeletUnhealthy at probe kubelet.service");
}

TEST_CASE_METHOD(StandInNode, "a change that takes down the node's own API server is undone") {
  const auto [process_ends, message] =
      GENERATE(table<bool, std::string>({{true, "now it does not"}, {false, "now it does not answer"}}));
  const auto set_api_server = [&, ends = process_ends](bool up) {
    files.write("/proc/7/stat",
                cat("7 (", up || !ends ? "kube-apiserver" : "other", ") S ", join(Strings(20, "1"), " ")));
    api_server_answers = up || ends;
  };
  set_api_server(true);
  after["restart kubelet.service"] = [&] { set_api_server(!contains(files.read(kubelet_config), "77")); };

  const Report report = apply(more_pods);
  REQUIRE(outcome_of(report) == "Undone: ApiServerStopped at probe kubelet.service");
  CHECK_THAT(report.errors[0].problem.message, Catch::EndsWith(message));
  CHECK(outcome_of(apply(profile_with("kubelet: {patch: {maxPods: 78}}"))) == "Applied");
}

TEST_CASE_METHOD(StandInNode,
                 "the node's own API server is watched after a change that restarts nothing, and may come back") {
  files.write("/proc/7/stat", cat("7 (kube-apiserver) S ", join(Strings(20, "1"), " ")));
  const Duration back_at = GENERATE(values<Duration>({40s, 1h}));
  const std::string manifest = "/etc/kubernetes/manifests/kube-apiserver.yaml";
  node.http = [&, serve = node.http](const HttpRequest& asked) {
    api_server_answers = files.read(manifest) != "new" || elapsed() < 5s || elapsed() > back_at;
    return serve(asked);
  };
  CHECK(outcome_of(apply(profile_with(cat("files: [{path: ", manifest, ", content: new}]")))) ==
        (back_at < request.timing.step ? "Applied" : "Undone: ApiServerStopped at probe kubelet.service"));
  CHECK(elapsed() > 50s);
}

TEST_CASE_METHOD(StandInNode, "a change may cure a node that was unhealthy, and is not blamed if it does not") {
  const bool cures = GENERATE(true, false);
  behave(kubelet, kubelet_config, "", {.exits_after = 0s});
  if (cures) behave(kubelet, kubelet_config, "77", {});
  start(kubelet);

  const Report report = apply(more_pods);
  CHECK(outcome_of(report) == "Applied");
  CHECK(reasons_of(report.warnings) == Strings(cures ? 1 : 2, "UnhealthyBefore at kubelet.service"));
  CHECK(runs(kubelet) == cures);
}

TEST_CASE_METHOD(StandInNode, "a health check is tried until its timeout, and then fails the change") {
  const Duration well_after = GENERATE(values<Duration>({20s, 1h}));
  programs["app"] = [&](const Command&) { return elapsed() < well_after ? exits(7, "the app is down") : exits(0); };
  const auto before = snapshot();

  const Report report =
      apply(profile_with("files: [{path: /etc/a, content: a}], healthChecks: [{command: [app], timeout: 30s}]"));
  if (well_after < 30s) {
    CHECK(outcome_of(report) == "Applied");
    return;
  }
  REQUIRE(outcome_of(report) == "Undone: HealthCheckFailed at run health check 1 of nodeprofile/p (app)");
  CHECK(report.errors[0].log == Strings{"the app is down"});
  CHECK(snapshot() == before);
}

TEST_CASE_METHOD(StandInNode, "another owner's health check decides only if it passed before") {
  programs["app"] = [&](const Command&) { return exits(files.read("/etc/poison") == "(absent)" ? 0 : 1); };
  REQUIRE(outcome_of(apply(profile_with("healthChecks: [{command: [app]}]", "other"))) == "Applied");
  CHECK(outcome_of(apply(profile_with("files: [{path: /etc/poison, content: a}]"))) ==
        "Undone: HealthCheckFailed at run health check 1 of nodeprofile/other (app)");

  files.write("/etc/poison", "");
  const Report report = apply(profile_with("files: [{path: /etc/a, content: a}]"));
  CHECK(outcome_of(report) == "Applied");
  CHECK(reasons_of(report.warnings) == Strings(2, "UnhealthyBefore at health check 1 of nodeprofile/other (app)"));
}

TEST_CASE_METHOD(StandInNode, "a unit that a change starts must stay up for the settling time") {
  const auto [lasts, outcome] = GENERATE(table<Duration, std::string>({{0s, "Undone: RestartFailed at probe a.service"},
                                                                       {9s, "Undone: RestartFailed at probe a.service"},
                                                                       {1h, "Applied"}}));
  behave("a.service", "/etc/systemd/system/a.service", "", {.exits_after = lasts});
  CHECK(
      outcome_of(apply(profile_with(
          R"(units: [{name: a.service, enabled: true, content: "[Service]\nExecStart=/usr/bin/runc\n[Install]\nWantedBy=multi-user.target"}])"))) ==
      outcome);
}

}  // namespace
}  // namespace nodesmith
