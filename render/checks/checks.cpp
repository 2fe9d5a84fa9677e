#include "render/checks/checks.h"

#include <algorithm>
#include <span>

#include "render/checks/containerd_change.h"
#include "render/node/config_text.h"

namespace nodesmith {
namespace {

Result<Problems> check_programs(const Facts& facts) {
  Problems problems;
  for (const auto& name : facts.live ? Strings{facts.containerd_unit, facts.kubelet_unit} : Strings{}) {
    const Unit unit = TRY(load_unit(*facts.files, name));
    for (const char* key : {"ExecStartPre", "ExecStart", "ExecStartPost"}) {
      for (const auto& line : unit.values(key)) {
        const Strings command = command_of(line, {});
        if (command.empty()) continue;
        const std::string& program = command.front();
        const bool optional = line.starts_with('-') && key != std::string_view("ExecStart");
        if (optional || contains(program, "%") || TRY(has_program(*facts.files, program))) continue;
        problems.push_back(
            {Reason::MissingBinary, name, cat("its ", key, " runs ", program, ", which is not a program on the node")});
      }
    }
  }
  return problems;
}

bool kubelet_asks_runtime(const Facts& facts) {
  return facts.kubelet_version() >= Version{1, 31} && facts.containerd_version() >= Version{2, 0};
}

Result<Problems> check_cgroup_drivers(const Facts& facts) {
  const KubeletSetup kubelet = TRY(load_kubelet(facts));
  const ContainerdSetup containerd = TRY(load_containerd(facts));
  const std::string endpoint = kubelet.field("containerRuntimeEndpoint").text;
  const bool connected = (endpoint.empty() || contains(endpoint, name_of(containerd.socket()))) &&
                         !containerd.cri_disabled_by() && (containerd.exists || facts.running("containerd") != nullptr);
  const std::string driver = containerd.cgroup_driver();
  if (!connected || kubelet.cgroup_driver().value_or(driver) == driver) return Problems();
  const std::string message =
      cat("the kubelet's cgroupDriver is ", kubelet.cgroup_driver().value_or(""), ", but containerd uses ", driver);
  if (kubelet_asks_runtime(facts))
    return Problems{{Reason::NotRead, kubelet.config_path, message, "this kubelet follows containerd"}};
  return Problems{{Reason::CgroupDriverMismatch, kubelet.config_path, message,
                   cat("make it agree with SystemdCgroup in ", containerd.path)}};
}

/// The first line for a name wins, whether it is in a block of ours or not.
Result<Problems> check_hosts(const Facts& facts) {
  std::map<std::pair<std::string, bool>, std::string> first;
  Problems problems;
  for (const auto& line : split(TRY(read_config_text(*facts.files, "/etc/hosts")).value_or(""), '\n')) {
    const Strings words = split(single_spaced(line.substr(0, line.find('#'))), ' ');
    for (const auto& name : std::span(words).subspan(1)) {
      const std::string& address = first.try_emplace({name, contains(words.front(), ":")}, words.front()).first->second;
      if (address == words.front()) continue;
      problems.push_back({Reason::NotRead, "/etc/hosts",
                          cat(name, " has the address ", address, " on a line before that of ", words.front())});
    }
  }
  return problems;
}

Problems faults_of(const Facts& facts) {
  Problems all;
  for (const auto check :
       {check_containerd, check_kubelet, check_kubelet_rules, check_cgroup_drivers, check_programs, check_hosts}) {
    const auto found = check(facts);
    add_problems(all, found ? *found : Problems{found.error()});
  }
  return all;
}

/// All that the kubelet's CPU or memory manager checks its state file against.
std::string cpu_manager_inputs(const KubeletSetup& kubelet) {
  const std::string policy = kubelet.field("cpuManagerPolicy").text;
  if (policy.empty() || policy == "none") return "none";
  return join({policy, kubelet.field("reservedSystemCPUs").text, kubelet.field("kubeReserved")["cpu"].text,
               kubelet.field("systemReserved")["cpu"].text, canonical_json(kubelet.field("cpuManagerPolicyOptions"))},
              " ");
}

std::string memory_manager_inputs(const KubeletSetup& kubelet) {
  const std::string policy = kubelet.field("memoryManagerPolicy").text;
  if (policy.empty() || policy == "None") return "None";
  return policy + canonical_json(kubelet.field("reservedMemory"));
}

Status judge_kubelet_move(const Facts& before, const Facts& after, Verdict& verdict) {
  KubeletSetup from = TRY(load_kubelet(before));
  const KubeletSetup to = TRY(load_kubelet(after));
  for (const auto& [manager, inputs] : {std::pair{"cpu", &cpu_manager_inputs}, {"memory", &memory_manager_inputs}}) {
    if (inputs(from) == inputs(to)) continue;
    const std::string state = cat(to.root_folder(), '/', manager, "_manager_state");
    verdict.stale_state[after.kubelet_unit].push_back(state);
    if (!TRY(before.files->stat(state)).exists()) continue;
    verdict.problems.push_back(
        {Reason::DrainRequired, to.config_path,
         cat("the ", manager, " manager's policy or reservations change, and running pods would keep their old shares"),
         drain_hint});
  }

  if (const Daemon* running = before.running("kubelet")) from.service.command = running->command;
  const bool registered =
      before.live && TRY(before.files->stat(from.service.flag({"kubeconfig"}).value_or("/"))).is_file();
  const std::string name = from.node_name(before.hostname);
  if (registered && is_among(after.kubelet_unit, verdict.effects.restart) && to.node_name(after.hostname) != name) {
    verdict.problems.push_back(
        {Reason::NodeNameChange, after.kubelet_unit,
         cat("the kubelet would register as ", to.node_name(after.hostname), ", not ", name, ", and end every pod"),
         "correct --hostname-override"});
  }
  return {};
}

Status judge_containerd_move(const Facts& before, const Facts& after, Verdict& verdict) {
  const ContainerdSetup from = TRY(load_containerd(before));
  const ContainerdSetup to = TRY(load_containerd(after));
  const auto needs_drain = [&](std::string place, std::string message) {
    verdict.problems.push_back({Reason::DrainRequired, std::move(place), std::move(message), drain_hint});
  };
  for (const auto folder : {&ContainerdSetup::root_folder, &ContainerdSetup::state_folder}) {
    const std::string old = (from.*folder)();
    if (old == (to.*folder)() || TRY(before.files->list(old)).empty()) continue;
    needs_drain(to.path, cat("containerd would move from ", old, " to ", (to.*folder)(),
                             ", and lose its containers and images"));
  }
  if (before.running("containerd") == nullptr || !is_among(after.containerd_unit, verdict.effects.restart)) return {};
  if (from.cgroup_driver() != to.cgroup_driver() && before.running("kubelet") != nullptr) {
    verdict.effects.add({.restart = {after.kubelet_unit}});
    needs_drain(to.path,
                cat("the cgroup driver changes to ", to.cgroup_driver(), ", under which running pods cannot restart"));
  }
  if (to.service.unit.file && !is_among(to.service.unit.value("KillMode"), {"process", "none"})) {
    needs_drain(after.containerd_unit, "its KillMode is not \"process\", so the restart would end every container");
  }
  return {};
}

}  // namespace

Result<bool> has_program(const NodeFiles& files, const std::string& program) {
  for (const char* folder : {"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}) {
    const FileState state = TRY(files.stat(path_under(folder, program)));
    if (state.is_file() && (state.mode & 0111U) != 0) return true;
  }
  return false;
}

Verdict judge_change(const Facts& before, const Facts& after, Effects effects) {
  Verdict verdict{.effects = std::move(effects)};
  const Problems known = faults_of(before);
  for (auto& fault : faults_of(after)) {
    if (std::ranges::find(known, fault) == known.end()) verdict.problems.push_back(std::move(fault));
  }
  add_problems(verdict.problems, check_new_kubelet_fields(before, after));
  add_problems(verdict.problems, check_containerd_change(before, after, verdict.effects));
  // A state that cannot be read is among the faults above, and leaves nothing to compare.
  std::ignore = judge_containerd_move(before, after, verdict);
  std::ignore = judge_kubelet_move(before, after, verdict);
  return verdict;
}

}  // namespace nodesmith
