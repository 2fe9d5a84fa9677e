#include "agent/engine/plan/requirements.h"

#include <algorithm>

#include "agent/engine/node/cri.h"
#include "agent/engine/plan/intent.h"
#include "agent/engine/resources/scripts.h"
#include "hostexec/durable.h"
#include "hostexec/log.h"
#include "render/checks/checks.h"
#include "render/runtimes/drivers.h"
#include "render/runtimes/runtimes.h"

namespace nodesmith {
namespace {

/// What fails while a reboot is owed may pass after it. The node gets no label until it does.
void sort_out(const Check& check, bool awaits_reboot, Problems& failures, Problems& warnings) {
  if (check.verdict != Check::Verdict::Fail) return;
  Problem problem = check.problem();
  if (awaits_reboot) problem.hint = "checked again after the reboot";
  add_problems(awaits_reboot ? warnings : failures, {problem});
}

Strings handlers_of(const ContainerdSetup& setup) {
  Strings names = setup.handlers();
  if (!is_among("runc", names) && setup.has_built_in_runc()) names.emplace_back("runc");
  return names;
}

Result<Problems> handlers_in_use(const Node& node, const Facts& before, const Facts& after) {
  constexpr std::size_t most_named = 5;
  const auto from = load_containerd(before);
  const auto to = load_containerd(after);
  Problems problems;
  if (!from || !to) return problems;
  Strings going = handlers_of(*from);
  std::erase_if(going, [staying = handlers_of(*to)](const std::string& name) { return is_among(name, staying); });
  if (going.empty()) return problems;
  // A containerd that does not answer may be what the change is to mend.
  const auto users = node.cri->pods_by_handler(TRY(node.root.outside(from->socket())));
  for (const auto& name : going) {
    if (!users || !users->contains(name)) continue;
    const Strings& pods = users->at(name);
    problems.push_back({Reason::HandlerInUse, "handler " + name,
                        cat("it is still used by ", counted(pods.size(), "pod"), ": ", some_of(pods, most_named)),
                        "delete them, or drain the node"});
  }
  return problems;
}

/// Those of the ledger's owners that have a runtime. With `among`, only those that it names.
Result<std::vector<ProfileSpec>> profiles_with_runtimes(const Ledger& ledger, const Strings* among = nullptr) {
  std::vector<ProfileSpec> profiles;
  for (const auto& [name, record] : ledger.owners) {
    if (!record.runtimes.empty() && (among == nullptr || is_among(name, *among)))
      profiles.push_back(TRY(stored_owner(name, record)).profile);
  }
  return profiles;
}

Result<Problems> drivers_in_use(const Node& node, const Plan& plan) {
  Problems problems;
  for (const auto& profile : TRY(profiles_with_runtimes(plan.ledger, &plan.changing))) {
    if (auto change = driver_change(profile.runtimes, node.root, plan.packages(), plan.is_provisional()))
      problems.push_back(*std::move(change));
  }
  return problems;
}

/// It is no refusal, which would keep an agent from repairing all else.
void warn_of_driver(const Owner& owner, Plan& plan) {
  if (!plan.facts.live || plan.facts.awaits_reboot) return;
  if (const auto wrong = wrong_driver(owner.profile.runtimes, *plan.facts.files)) add_problems(plan.warnings, {*wrong});
}

}  // namespace

Status refuse_rival_runtimes(const Ledger& ledger) {
  std::map<std::string, std::string> holders;
  for (const auto& [owner, record] : ledger.owners) {
    for (const auto& runtime : record.runtimes) {
      for (const auto& [other, holder] : holders) {
        if (!are_rivals(runtime, other)) continue;
        return Failure(
            Problem{Reason::OwnerConflict,
                    "",
                    cat(holder, " has ", other, " and ", owner, " has ", runtime, ", which cannot share a node"),
                    "keep the node in one of their pools, or remove one of them",
                    {holder, owner}});
      }
      holders.emplace(runtime, owner);
    }
  }
  return {};
}

Strings runtimes_given_up(const Ledger& before, const Ledger& after) {
  Strings names;
  for (const auto& [owner, record] : before.owners) {
    for (const auto& runtime : record.runtimes) add_once(names, runtime);
  }
  for (const auto& [owner, record] : after.owners) {
    for (const auto& runtime : record.runtimes) std::erase(names, runtime);
  }
  return names;
}

Problems unmet_requirements(const std::vector<Owner>& owners, Plan& plan) {
  Problems failures;
  for (const auto& owner : owners) {
    const Strings& runtimes = plan.ledger.owners.at(owner.name).runtimes;
    if (runtimes.empty()) continue;
    if (!is_among(owner.name, plan.changing)) {
      warn_of_driver(owner, plan);
      continue;
    }
    if (!plan.facts.live) {
      add_once(plan.not_done, "check the node for " + join(runtimes, ", "));
      continue;
    }
    for (const auto& check : examine_runtimes(owner.profile, plan.facts)) {
      if (check.due == Check::Due::BeforeChange) sort_out(check, plan.facts.awaits_reboot, failures, plan.warnings);
    }
  }
  return failures;
}

Status verify_requirements(const Node& node, const Plan& plan, Problems& warnings) {
  const bool awaits_reboot = !owed_reboots(plan.ledger, node.boot_id()).empty();
  Problems failures;
  for (const auto& profile : TRY(profiles_with_runtimes(plan.ledger, &plan.changing))) {
    for (const auto& check : examine_runtimes(profile, plan.facts)) {
      if (check.due != Check::Due::ForLabel) sort_out(check, awaits_reboot, failures, warnings);
      const bool remarkable = check.due == Check::Due::ForLabel ? check.verdict == Check::Verdict::Fail
                                                                : check.verdict == Check::Verdict::Warn;
      if (remarkable) add_problems(warnings, {check.problem()});
    }
  }
  return failures.empty() ? Status() : Failure(failures.front());
}

Status verify_drivers(const Node& node, const Ledger& ledger) {
  if (!owed_reboots(ledger, node.boot_id()).empty()) return {};
  for (const auto& profile : TRY(profiles_with_runtimes(ledger))) {
    if (const auto wrong = wrong_driver(profile.runtimes, node.root)) return Failure(*wrong);
  }
  return {};
}

Result<Problems> pods_in_the_way(const Node& node, const Plan& plan, const Facts& after, bool pooled) {
  Problems problems = node.live() ? TRY(handlers_in_use(node, plan.facts, after)) : Problems();
  if (node.live()) add_problems(problems, TRY(drivers_in_use(node, plan)));
  for (const auto& runtime : plan.runtimes_given_up) {
    // A folder has no pods, unless it stands in for a pool's node.
    if (!allocates_devices(runtime) || (!node.live() && !pooled)) continue;
    problems.push_back(
        {Reason::DrainRequired, runtime, "running pods would keep cards that it no longer accounts for", drain_hint});
  }
  return problems;
}

Status link_devices(const Node& node) {
  for (const auto& [link, target] : missing_device_links(node.root)) {
    log_step(cat("link ", link, " to ", target));
    TRY(make_folders(node.root, folder_of(link)));
    TRY(replace_file(node.root, link, FileState::link(target)));
  }
  return {};
}

}  // namespace nodesmith
