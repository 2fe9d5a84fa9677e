#include "agent/engine/plan/preflight.h"

#include <algorithm>

#include "agent/engine/plan/requirements.h"
#include "agent/engine/resources/daemon_programs.h"
#include "base/places.h"
#include "base/secrets.h"
#include "render/checks/checks.h"
#include "render/checks/containerd_change.h"

namespace nodesmith {
namespace {

/// Why containerd rejects one file; empty if it does not.
Result<std::string> containerd_objection(const Node& node, const std::string& program, const ConfigPart& part) {
  // The candidate is not on the node yet. It comes on standard input, without the imports, which are checked in turn.
  TomlFile alone = TRY(toml_edit(part.file, {"imports"}, std::nullopt)).file;
  if (part.version > 1) alone = TRY(toml_edit(alone, {"version"}, cat(part.version))).file;
  const Finished finished =
      node.run({.arguments = {program, "--config", "/dev/stdin", "config", "dump"}, .input = alone.text()});
  return finished.succeeded() ? "" : replace_all(finished.explanation(), "/dev/stdin", part.file.name());
}

Result<Problems> ask_containerd(const Node& node, const Facts& before, const Facts& after) {
  const auto from = load_containerd(before);
  const auto to = load_containerd(after);
  Problems problems;
  if (!to || to->service.command.empty()) return problems;
  const std::vector<ConfigPart> old_parts = from ? from->parts : std::vector<ConfigPart>();
  const std::string& program = to->service.command.front();
  for (const auto& part : to->parts) {
    const auto old =
        std::ranges::find(old_parts, part.file.name(), [](const ConfigPart& one) { return one.file.name(); });
    if (old != old_parts.end() && old->file.text() == part.file.text()) continue;
    const std::string objection = TRY(containerd_objection(node, program, part));
    if (objection.empty() || !after.containerd_version()) continue;
    const bool is_new = old == old_parts.end() || TRY(containerd_objection(node, program, *old)) != objection;
    problems.push_back({is_new ? Reason::ContainerdConfigInvalid : Reason::UnhealthyBefore, part.file.name(),
                        cat("containerd config dump ", objection)});
  }
  return problems;
}

Problems unread_configs(const Plan& plan, const Facts& after) {
  std::vector<const WholeFile*> written;
  for (const auto& change : plan.files) {
    const auto record = plan.ledger.files.find(change.path);
    if (record != plan.ledger.files.end() && change.after.is_file()) written.push_back(&record->second.wanted);
  }
  return written.empty() ? Problems() : check_unread_configs(after, written);
}

std::string hint_for_flags(const std::string& objection) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> removed = {
      {{"--container-runtime", "1.27"},
       {"--pod-infra-container-image", "1.35"},
       {"--network-plugin", "1.24"},
       {"--cni-conf-dir", "1.24"}}};
  for (const auto& [flag, release] : removed) {
    if (contains(objection + ' ', cat(flag, ' ')) || contains(objection, cat(flag, '"')))
      return cat(flag, " was removed in ", release);
  }
  return "";
}

/// The kubelet parses all its flags before it acts on `--version`.
Result<Problems> ask_kubelet(const Node& node, const Facts& before, const Facts& after) {
  Strings command = TRY(load_kubelet_service(after)).command;
  if (command.empty() || after.distribution.kubelet.is_embedded || command == TRY(load_kubelet_service(before)).command)
    return Problems();
  // A later --version=false would start a second kubelet.
  std::erase_if(command, [](const std::string& word) { return word.starts_with("--version"); });
  command.insert(command.begin() + 1, "--version");
  const Finished finished = node.run({command});
  // A program that cannot even tell its version is no judge of flags.
  if (finished.succeeded() || !after.kubelet_version()) return Problems();
  const Strings lines = output_excerpt(finished.errors, 1000);
  const auto cause = std::ranges::find_if(
      lines, [](const std::string& line) { return contains(line, "flag") || contains(line, "unknown command"); });
  std::string objection = cause == lines.end() ? finished.explanation() : *cause;
  if (const auto start = objection.find("err=\""); start != std::string::npos)
    objection = objection.substr(start + 5, objection.size() - start - 6);
  return Problems{{Reason::KubeletFlagInvalid, after.kubelet_unit,
                   cat("kubelet ", after.kubelet_version()->text(), " rejects its command line: ", objection),
                   hint_for_flags(objection)}};
}

/// Old and new files stand side by side until the commit. The margin is for the guard and the services' own state.
Result<Problems> check_space(const Node& node, const Plan& plan) {
  constexpr std::uint64_t block = 4096;
  const std::uint64_t margin = node.live() ? 16U << 20U : 64U << 10U;
  std::map<std::string, std::uint64_t> by_folder = {{places::state_folder, 2 * print_ledger(plan.ledger).size()}};
  for (const auto& change : plan.files) {
    if (change.after.exists()) by_folder[folder_of(change.path)] += change.after.size() + block;
  }
  for (const auto& [path, state] : plan.to_keep) by_folder[places::state_folder] += state.size() + block;
  std::map<std::uint64_t, std::uint64_t> by_device;
  for (const auto& [folder, bytes] : by_folder) {
    const auto space = TRY(node.root.space_at(folder));
    const std::uint64_t needed = (by_device[space.device] += bytes) + std::min(margin, space.total / 20);
    if (space.total == 0 || space.free >= needed) continue;
    return Problems{
        {Reason::LowDiskSpace, folder,
         cat("its file system has less than the ", (needed >> 10U) + 1, " KiB free that the change needs")}};
  }
  return Problems();
}

Problems check_writable(const Plan& plan) {
  std::map<std::string, std::string> by_folder;
  for (const auto& change : plan.files) by_folder.try_emplace(folder_of(change.path), change.path);
  for (const auto& change : plan.installs) by_folder.try_emplace(folder_of(change.place), change.place);
  Problems problems;
  for (const auto& [folder, path] : by_folder) {
    if (plan.facts.is_read_only(folder))
      problems.push_back(
          {Reason::ReadOnly, path, "it is on a read-only file system", "give it a path under /etc or /var"});
  }
  return problems;
}

Result<Problems> find_problems(const Node& node, Plan& plan, const Request& request) {
  const Overlay files_after = node_after(node.root, plan);
  Facts after = plan.facts.with(files_after);
  TRY(node.add_kubelet_facts(after));
  const Facts before = after.with(node.root);
  plan.facts = before;

  Verdict verdict = judge_change(before, after, plan.effects);
  plan.effects = std::move(verdict.effects);
  plan.stale_state = std::move(verdict.stale_state);
  const auto is_whole = [&](const std::string& path) { return plan.ledger.files.contains(path); };
  // A state that cannot be read is in the verdict already.
  add_problems(verdict.problems, check_dropped_kubelet_settings(before, after, is_whole).value_or(Problems()));
  add_problems(verdict.problems, unread_configs(plan, after));
  if (node.live()) {
    add_problems(verdict.problems, TRY(ask_containerd(node, before, after)));
    add_problems(verdict.problems, TRY(ask_kubelet(node, before, after)));
    add_problems(verdict.problems, drain_for_new_kubelet(plan));
  }
  add_problems(verdict.problems, TRY(pods_in_the_way(node, plan, after, request.pools.has_value())));
  add_problems(verdict.problems, check_writable(plan));
  add_problems(verdict.problems, TRY(check_space(node, plan)));
  for (const auto& change : plan.files) {
    // What its writer has yet to write would go to the file that we rename away.
    if (!change.before.is_file() || !node.root.is_being_written(change.path)) continue;
    verdict.problems.push_back(
        {Reason::ChangedMeanwhile, change.path, "another process has it open for writing", "try again"});
  }
  return verdict.problems;
}

bool is_one_of(Reason reason, std::initializer_list<Reason> reasons) {
  return std::ranges::find(reasons, reason) != reasons.end();
}

bool installs_later(const Task& task) { return task.kind == Task::Kind::Packages && task.phase == Phase::After; }

/// Why a refusal does not hold; empty if it does.
std::string_view excuse(Reason reason, const Plan& plan, const Request& request) {
  if (request.force) return "passed with --force";
  if (reason == Reason::DrainRequired && request.drain == Request::Drain::Done) return "the node is drained";
  if (reason == Reason::DrainRequired && request.drain == Request::Drain::ToBeAsked && !plan.prepared)
    return "the controller drains the node first";
  if (reason == Reason::HandlerInUse && request.pools) return "the node waits in its turn until they are gone";
  if (reason == Reason::MissingBinary && std::ranges::any_of(plan.tasks, installs_later))
    return "a package may still bring it";
  // What the other owners keep may not stand without what goes.
  const bool leaves_a_mix = reason == Reason::SettingsConflict && !plan.ledger.owners.empty();
  if (plan.action == Action::Remove && !leaves_a_mix &&
      !is_one_of(reason, {Reason::HandlerInUse, Reason::DrainRequired, Reason::NodeNameChange, Reason::LowDiskSpace,
                          Reason::ReadOnly, Reason::ChangedMeanwhile})) {
    return "so it was before nodesmith";
  }
  const bool curable =
      is_one_of(reason, {Reason::MissingBinary, Reason::UnknownConfigVersion, Reason::ContainerdConfigInvalid,
                         Reason::KubeletFlagInvalid, Reason::SettingsConflict, Reason::LowDiskSpace, Reason::ReadOnly});
  return curable && plan.is_provisional() ? "checked again after the packages and scripts" : "";
}

/// The kubelet needs containerd, and may need any other.
void order_restarts(Plan& plan) {
  std::ranges::stable_sort(plan.effects.restart, {}, [&](const std::string& unit) {
    return std::pair(unit != plan.facts.containerd_unit, unit == plan.facts.kubelet_unit);
  });
}

}  // namespace

Status preflight(const Node& node, Plan& plan, const Request& request) {
  if (!plan.touches_node()) return {};
  for (auto& problem : TRY(find_problems(node, plan, request))) {
    const bool refuses = about(problem.reason).exit_code != 0;
    const std::string_view why_not = refuses ? excuse(problem.reason, plan, request) : "";
    plan.needs_drain = plan.needs_drain || problem.reason == Reason::DrainRequired;
    if (!why_not.empty()) problem.hint = why_not;
    (refuses && why_not.empty() ? plan.refusals : plan.warnings).push_back(std::move(problem));
  }
  order_restarts(plan);
  if (node.live()) return {};
  if (plan.effects.reload) plan.not_done.emplace_back("reload systemd");
  for (const auto& unit : plan.effects.restart) plan.not_done.push_back("restart " + unit);
  if (!plan.effects.restart.empty())
    plan.not_done.emplace_back("check the change against the node's programs and hardware");
  return {};
}

}  // namespace nodesmith
