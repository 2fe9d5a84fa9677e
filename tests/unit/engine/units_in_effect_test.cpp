// Units' and the kernel's settings, as they are read back from a running node.
#include <fcntl.h>
#include <sys/stat.h>

#include "agent/engine/readback/reading.h"
#include "agent/engine/readback/unit_properties.h"
#include "render/features/kernel.h"
#include "tests/unit/engine/stand_in_node.h"

namespace nodesmith {
namespace {

/// It runs a.service, which the profile gives a drop-in.
struct NodeWithUnit : StandInNode {
  static constexpr const char* drop_in = "/etc/systemd/system/a.service.d/a.conf";

  NodeWithUnit() {
    files.write("/usr/lib/systemd/system/a.service", "[Service]\nExecStart=/usr/bin/runc\n");
    start("a.service");
    nodesmith::pause_for(1min);
    // The files have the real time, and the node has its own.
    after["reload"] = [this] { touch_drop_in(); };
  }

  static std::string giving(const std::string& line) {
    return profile_with(cat(R"(units: [{name: a.service, dropIns: {a.conf: "[Service]\n)", line, "\"}}]"));
  }

  void touch_drop_in() const {
    const timespec time{std::chrono::floor<std::chrono::seconds>(nodesmith::wall_now().time_since_epoch()).count() - 1,
                        0};
    utimensat(AT_FDCWD, files.outside(drop_in).c_str(), std::array{time, time}.data(), 0);
  }

  void write_by_hand(const std::string& line) const {
    files.write(drop_in, "[Service]\n" + line);
    touch_drop_in();
  }

  void give_process(const std::string& variable) {
    properties["a.service"]["MainPID"] = {"77777777"};
    files.write("/proc/77777777/environ", cat("INVOCATION_ID=1", '\0', variable, '\0'));
  }

  [[nodiscard]] Reading only_reading() const {
    const Facts facts = must(node.facts());
    Readings readings = predict_settings(must(read_ledger(node.root)), facts);
    read_back(node, facts, readings);
    REQUIRE(readings.size() == 1);
    return readings.front();
  }
};

TEST_CASE_METHOD(NodeWithUnit, "a changed drop-in is in effect after one restart") {
  const Report report = apply(giving("LimitNOFILE=9"));
  CHECK(outcome_of(report) == "Applied");
  CHECK(report.warnings.empty());
  CHECK(only_reading().state == Reading::State::InEffect);
  CHECK(only_reading().source == drop_in);
  CHECK(outcome_of(apply(giving("LimitNOFILE=9"))) == "Unchanged");
  CHECK(events == Strings{"guard", "reload", "restart a.service"});
}

TEST_CASE_METHOD(NodeWithUnit, "a right drop-in that the unit has never had restarts it once") {
  write_by_hand("Nice=3");
  if (GENERATE(false, true)) reload();
  CHECK(outcome_of(apply(giving("Nice=3"))) == "Applied");
  CHECK(outcome_of(apply(giving("Nice=3"))) == "Unchanged");
  CHECK(events == Strings{"guard", "reload", "restart a.service"});
  CHECK(only_reading().state == Reading::State::InEffect);
}

TEST_CASE_METHOD(NodeWithUnit, "a process that is older than its file is judged by its environment") {
  REQUIRE(outcome_of(apply(giving("Environment=A=1"))) == "Applied");
  nodesmith::pause_for(1min);
  touch_drop_in();
  CHECK(only_reading().state == Reading::State::Unverified);
  give_process("A=1");
  CHECK(only_reading().state == Reading::State::InEffect);
  give_process("A=old");
  const Reading reading = only_reading();
  CHECK(reading.state == Reading::State::Overridden);
  CHECK(reading.effective == "\"old\"");
  CHECK(reading.stale_unit == "a.service");
}

TEST_CASE_METHOD(NodeWithUnit, "what a unit's own script or systemd may have changed undoes nothing") {
  give_process("A=1:more");
  properties["a.service"]["Nice"] = {"0"};
  const std::string document = giving(GENERATE("Environment=A=1", "Nice=lots"));
  const Report report = apply(document);
  CHECK(outcome_of(report) == "Applied");
  CHECK(report.warnings.at(0).reason == Reason::Unverified);
  CHECK(outcome_of(apply(document)) == "Unchanged");
}

TEST_CASE_METHOD(NodeWithUnit, "a stopped unit is not started for its drop-in") {
  stop("a.service");
  write_by_hand("Nice=3");
  apply(giving("Nice=3"));
  CHECK(!runs("a.service"));
}

TEST_CASE_METHOD(NodeWithUnit, "a variable with a password is never shown") {
  REQUIRE(outcome_of(apply(giving("Environment=HTTPS_PROXY=http://a:hidden@proxy.example.com"))) == "Applied");
  CHECK(only_reading().wanted.secret);
}

TEST_CASE_METHOD(NodeWithUnit, "a socket stops before its service, and starts again before it") {
  files.write("/usr/lib/systemd/system/a.socket", "[Socket]\nListenStream=1\n");
  start("a.socket");
  CHECK(outcome_of(apply(profile_with("units: [{name: a.service, enabled: false}]"))) == "Applied");
  CHECK(outcome_of(remove_all()) == "Applied");
  CHECK(events == Strings{"guard", "stop a.socket", "stop a.service", "guard", "restart a.socket", "restart a.service",
                          "reload"});
}

TEST_CASE_METHOD(NodeWithUnit, "a sysctl is read back in the kernel's spelling") {
  files.write("/proc/sys/net/ipv4/ip_local_reserved_ports", "10050-10051\n");
  const std::string document = profile_with("sysctls: {net.ipv4.ip_local_reserved_ports: '10050,10051'}");
  CHECK(apply(document).plan.operations.empty());
  CHECK(only_reading().state == Reading::State::InEffect);
  CHECK(only_reading().effective == "\"10050-10051\"");
  files.write("/proc/sys/net/ipv4/ip_local_reserved_ports", "\n");
  CHECK(only_reading().state == Reading::State::Overridden);
}

TEST_CASE_METHOD(StandInNode, "huge pages restart the kubelet when they come and when they go") {
  files.write("/proc/sys/vm/nr_hugepages", "0\n");
  const std::string document = profile_with("sysctls: {vm.nr_hugepages: '8'}");
  CHECK(outcome_of(apply(document)) == "Applied");
  CHECK(outcome_of(apply(document)) == "Unchanged");
  CHECK(outcome_of(remove_all()) == "Applied");
  CHECK(events == Strings{"guard", "restart kubelet.service", "guard", "restart kubelet.service", "reload"});
}

TEST_CASE_METHOD(StandInNode, "a sysctl outlasts a kubelet that runs sysctl --system in the same change") {
  files.write("/etc/sysctl.conf", "vm.swappiness = 60\n");
  after["restart kubelet.service"] = [&] {
    files.write("/proc/sys/vm/swappiness", must(sysctls_after_reload(node.root)).at("vm.swappiness").value + '\n');
  };
  const auto before = snapshot();
  CHECK(outcome_of(apply(profile_with("sysctls: {vm.swappiness: '10'}, kubelet: {patch: {maxPods: 9}}"))) == "Applied");
  CHECK(files.read("/proc/sys/vm/swappiness") == "10\n");
  CHECK(outcome_of(remove_all()) == "Applied");
  CHECK(snapshot() == before);
}

TEST_CASE_METHOD(StandInNode, "a sysctl that a restarted unit resets by itself is caught and undone") {
  after["restart kubelet.service"] = [&] { files.write("/proc/sys/vm/swappiness", "60\n"); };
  CHECK(outcome_of(apply(profile_with("sysctls: {vm.swappiness: '10'}, kubelet: {patch: {maxPods: 9}}"))) ==
        "Undone: SettingOverridden at read the settings back");
}

TEST_CASE("the kernel has its own spelling of a sysctl's value") {
  CHECK(sysctl_shows("net.ipv4.ip_local_reserved_ports", "80,100-103", "101-103,80,100,102"));
  CHECK(!sysctl_shows("net.ipv4.ip_local_reserved_ports", "80,100-103", "80"));
  CHECK(sysctl_shows("kernel.sysrq", "176", "0xb0"));
  CHECK(sysctl_shows("kernel.printk", "4 4 1 7", "4 4"));
  CHECK(!sysctl_shows("kernel.printk", "4", "4 4"));
  CHECK(!sysctl_shows("kernel.core_pattern", "|/bin/a b", "|/bin/a"));
  CHECK(sysctl_shows("net.core.flow_limit_cpu_bitmap", "00000000,000000ff", "FF"));
}

TEST_CASE("systemd has its own spelling of a unit's lines") {
  const UnitProperties shown = {
      {"RestartUSec", {"90000000"}},           {"MemoryMax", {"2147483648"}}, {"UMask", {"18"}},
      {"LimitCORE", {"18446744073709551615"}}, {"Delegate", {"yes"}},         {"After", {"a.target", "b.target"}}};
  const std::map<std::string, std::pair<std::string, std::string>> lines = {
      {"RestartSec", {"1min 30s", "1min"}}, {"MemoryMax", {"2G", "2M"}},  {"UMask", {"0022", "0077"}},
      {"LimitCORE", {"0:infinity", "0"}},   {"Delegate", {"true", "no"}}, {"After", {"b.target a.target", "c.target"}}};
  for (const auto& [key, values] : lines) {
    CAPTURE(key);
    CHECK(properties_show(shown, key, {values.first}));
    CHECK(!properties_show(shown, key, {values.second}));
  }
}

}  // namespace
}  // namespace nodesmith
