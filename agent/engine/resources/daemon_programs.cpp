#include "agent/engine/resources/daemon_programs.h"

#include <algorithm>

#include "agent/engine/node/kubelet.h"
#include "agent/engine/resources/kinds.h"
#include "hostexec/processes.h"
#include "render/checks/checks.h"

namespace nodesmith {
namespace {

std::optional<std::size_t> install_over(const Plan& plan, const std::string& path) {
  const auto found =
      std::ranges::find_if(plan.installs, [&](const InstallChange& one) { return is_at_or_under(path, one.place); });
  return found == plan.installs.end() ? std::nullopt : std::optional<std::size_t>(found - plan.installs.begin());
}

Result<std::vector<NewProgram>> new_programs(const Plan& plan) {
  std::vector<NewProgram> programs;
  const auto is_link = [](const FileChange& one) {
    return one.before.kind == FileState::Kind::Link || one.after.kind == FileState::Kind::Link;
  };
  if (plan.installs.empty() && std::ranges::none_of(plan.files, is_link)) return programs;
  const Facts& facts = plan.facts;
  const Overlay after = node_after(*facts.files, plan);
  for (const auto& [name, service] :
       {std::pair{"kubelet", load_kubelet_service(facts)}, {"containerd", load_containerd_service(facts)}}) {
    if (!service || service->command.empty() || name_of(service->command.front()) != name ||
        !service->command.front().starts_with('/'))
      continue;
    std::string path = TRY(after.locate(service->command.front()));
    if (!install_over(plan, path)) path = TRY(after.follow(path));
    if (install_over(plan, path) || path != TRY(facts.files->follow(service->command.front())))
      programs.push_back({name, service->unit.name, path, install_over(plan, path)});
  }
  for (const auto& change : plan.installs) {
    if (name_of(change.place) == "runc" && change.wanted && !change.wanted->is_folder())
      programs.push_back({"runc", "", change.place, install_over(plan, change.place)});
  }
  return programs;
}

Status plan_daemon_restarts(PlanDraft& draft) {
  draft.plan.new_programs = TRY(new_programs(draft.plan));
  for (const auto& program : draft.plan.new_programs) {
    if (!program.unit.empty()) add_once(draft.plan.effects.refresh, program.unit);
  }
  return {};
}

/// Kubernetes supports a kubelet of the API server's minor release, and of the three before it.
Status require_supported_skew(const Node& node, const Facts& facts, Version kubelet, const std::string& place,
                              bool force) {
  const auto answer = get_as_kubelet(node, facts, "/version");
  if (!answer && answer.error().reason == Reason::NoCluster) return {};
  const auto server = answer ? Version::find_in(text_at(*answer, {"gitVersion"})) : std::nullopt;
  if (!server && force) return {};
  if (!server) {
    return fail(Reason::VersionUnfit, place,
                cat("the API server's version cannot be read", answer ? "" : ": " + answer.error().message),
                "--force goes on without it");
  }
  if (kubelet <= *server && kubelet >= Version{server->major_part, server->minor_part - 3}) return {};
  return fail(
      Reason::VersionUnfit, place,
      cat("it is the kubelet ", kubelet.text(), ", and the API server is ", server->text()),
      kubelet > *server ? "upgrade the control plane first" : "a kubelet may be three minor releases older at most");
}

Status check_staged_kubelet(const Node& node, const Plan& plan, const NewProgram& program,
                            std::optional<Version> version, bool force) {
  if (!version) return fail(Reason::VersionUnfit, program.path, "it does not say which kubelet it is");
  if (version == plan.facts.kubelet_version()) return {};
  TRY(require_supported_skew(node, plan.facts, *version, program.path, force));
  if (force || plan.needs_drain || plan.facts.running("kubelet") == nullptr) return {};
  return fail(Reason::DrainRequired, program.path,
              cat("it is the kubelet ", version->text(), ", although its address says otherwise"),
              "correct the address");
}

}  // namespace

extern const ResourceKind daemon_program_kind{
    .round = ResourceKind::Round::AfterFiles, .plan = plan_daemon_restarts, .held_by = holds_no_place};

Problems drain_for_new_kubelet(const Plan& plan) {
  for (const auto& program : plan.new_programs) {
    if (program.name != "kubelet" || plan.facts.running("kubelet") == nullptr) continue;
    const auto version = plan.facts.kubelet_version();
    const auto names_same_minor = [&](const Artifact& one) {
      return version && contains(one.url + one.path, cat('v', version->text(), '.'));
    };
    const auto wanted = program.install ? plan.installs[*program.install].wanted : std::nullopt;
    if (wanted && std::ranges::all_of(wanted->artifacts, names_same_minor)) continue;
    return {{Reason::DrainRequired, program.path,
             "the kubelet may change to another minor release, which must not find pods running", drain_hint}};
  }
  return {};
}

Status check_staged_programs(const Node& node, const Plan& plan, const UndoLog& log, bool force, Progress& progress) {
  for (const auto& program : plan.new_programs) {
    const UndoLog::Swap swap = program.install ? log.swaps[*program.install] : UndoLog::Swap();
    // It goes, and nothing comes in its place.
    if (program.install && swap.incoming.empty()) continue;
    TRY(progress.step("check the new " + program.name, 2min));
    const Finished finished = node.run({{swap.incoming + program.path.substr(swap.path.size()), "--version"}, 1min});
    if (!finished.succeeded())
      return fail(Reason::VersionUnfit, program.path, "the new program " + finished.explanation());
    if (program.name == "kubelet")
      TRY(check_staged_kubelet(node, plan, program, Version::find_in(finished.output), force));
  }
  return {};
}

Status require_new_programs_run(const Node& node, const Plan& plan) {
  if (plan.installs.empty()) return {};
  // The plan's list is by the old units, and the change may have given them other commands.
  for (const auto& program : TRY(new_programs(plan))) {
    for (const auto& process : all_processes(node.root)) {
      if (process.name != program.name || program.unit.empty() || service_of(node.root, process.pid) != program.unit)
        continue;
      const Finished running = node.run({{cat("/proc/", process.pid, "/exe"), "--version"}, 1min});
      const auto told = [](const Finished& one) { return Version::find_in(one.output).value_or(Version()); };
      const Version wanted = told(node.run({{program.path, "--version"}, 1min}));
      if (!running.succeeded() || (told(running) == wanted && told(running).patch_part == wanted.patch_part)) continue;
      return fail(Reason::VersionUnfit, program.unit,
                  cat("it runs another program than ", program.path, ": ", trim(running.output)));
    }
  }
  return {};
}

}  // namespace nodesmith
