#include "agent/doctor/diagnosis.h"

#include <algorithm>

#include "agent/doctor/hotplug.h"
#include "agent/doctor/rules.h"
#include "agent/doctor/verdicts.h"
#include "agent/engine/node/cri.h"
#include "agent/engine/node/sandbox_trial.h"
#include "agent/engine/plan/intent.h"
#include "agent/engine/plan/node_status.h"
#include "base/secrets.h"
#include "render/node/containerd_standing.h"
#include "render/node/kubelet_setup.h"

namespace nodesmith {
namespace {

/// Two profiles may ask the same of a node.
void add(Checks& checks, const Checks& more) {
  for (const auto& check : more) {
    const auto same = [&](const Check& other) {
      return other.runtime == check.runtime && other.name == check.name && other.seen == check.seen;
    };
    if (std::ranges::none_of(checks, same)) checks.push_back(check);
  }
}

std::vector<Owner> with_runtimes(std::vector<Owner> owners) {
  std::erase_if(owners, [](const Owner& owner) { return advertisements_of(owner.profile.runtimes).empty(); });
  return owners;
}

Result<std::vector<Owner>> applied_owners(const Node& node) {
  const Ledger ledger = TRY(read_ledger(node.root));
  std::vector<Owner> owners;
  owners.reserve(ledger.owners.size());
  for (const auto& [name, record] : ledger.owners) owners.push_back(TRY(stored_owner(name, record)));
  return owners;
}

std::vector<Owner> owners_to_go_by(const Node& node, const DiagnosisRequest& request, Checks& checks) {
  if (auto given = with_runtimes(request.owners); !given.empty()) return given;
  auto applied = applied_owners(node);
  if (applied) return with_runtimes(*std::move(applied));
  checks.push_back({"node", "ledger", Warn, applied.error().text(), "give the node's profile with -f"});
  return {};
}

/// containerd takes the first of these folders that exists.
std::string hosts_file(const NodeFiles& node, const std::string& config_path, const std::string& registry) {
  const std::string underscored = contains(registry, ":") ? replace_all(registry, ":", "_") + '_' : registry;
  for (const auto& parent : split(config_path, ':')) {
    for (const std::string& name : {underscored, registry, std::string("_default")}) {
      const std::string folder = path_under(parent, name);
      if (parent.empty() || !node.exists(folder)) continue;
      const std::string file = path_under(folder, "hosts.toml");
      return node.stat(file).value_or(FileState()).is_file() ? file : "";
    }
  }
  return "";
}

Purpose purpose_of(const Node& node, const std::vector<Owner>& owners, const Result<ContainerdSetup>& containerd) {
  Purpose purpose{.declared = !owners.empty(), .cards = nvidia_cards(node.root).size()};
  for (const auto& owner : owners) {
    std::ranges::move(advertisements_of(owner.profile.runtimes), std::back_inserter(purpose.advertisements));
    purpose.selectors[owner.name] = owner.profile.node_selector;
  }
  if (owners.empty() && containerd) purpose.advertisements = advertisements_of(runtimes_behind(containerd->handlers()));
  purpose.hosts_file = [&node, path = containerd ? containerd->string(config_key::registry({"config_path"})) : ""](
                           const std::string& registry) { return hosts_file(node.root, path, registry); };
  return purpose;
}

Check default_runtime(const ContainerdSetup& containerd) {
  const std::string handler = containerd.default_handler();
  const std::string seen = cat("containerd's default handler is ", handler);
  if (handler != "cube" && containerd.string(config_key::handler(handler, {"runtime_type"})) != "io.containerd.cube.rs")
    return {"gpu", "default-runtime", Pass, seen};
  return {"gpu", "default-runtime", Fail, cat(seen, ", so a GPU pod, which names no class, starts in a Cube guest"),
          "make a standard runtime the default_runtime_name, or give the node a standard GPU image"};
}

Check served_handlers(const Node& node, const Facts& facts, const ContainerdSetup& containerd) {
  const auto socket = node.root.outside(containerd.socket());
  const auto status = socket ? node.cri->status(*socket, /*with_handlers=*/true) : Failure(socket.error());
  const std::string read_journal = cat("journalctl -u ", facts.containerd_unit, " says why");
  if (!status) return {"node", "cri", Fail, cat("containerd: ", status.error().message), read_journal};
  if (!*status) return {"node", "cri", Fail, "containerd runs, but does not serve CRI", read_journal};
  const CriStatus& cri = **status;
  if (!cri.runtime_ready) return {"node", "cri", Fail, "CRI says that the runtime is not ready", read_journal};
  if (!cri.handlers)
    return {"node", "cri", Warn, "containerd does not tell which handlers it serves", "run a pod with each class"};
  Strings missing = containerd.handlers();
  std::erase_if(missing, [&](const std::string& handler) { return is_among(handler, *cri.handlers); });
  if (missing.empty()) return {"node", "cri", Pass, cat("containerd serves ", join(*cri.handlers, ", "))};
  return {"node", "cri", Fail,
          cat("containerd serves ", join(*cri.handlers, ", "), ", but its config also has ", join(missing, ", ")),
          cat("it reads its config only at its start: systemctl restart ", facts.containerd_unit)};
}

Check trial_sandbox(const Node& node, const ContainerdSetup& containerd) {
  const Status started = try_sandbox(node, containerd, 1min);
  if (started) return {"node", "sandbox", Pass, "a trial sandbox starts"};
  return {"node", "sandbox", Fail, started.error().text(),
          "check containerd's sandbox image and default handler, and the sysctls user.max_*_namespaces"};
}

/// A ledger that cannot be read has a check of its own.
Checks declared_settings(const Node& node) {
  auto status = read_node_status(node.root);
  if (!node.live() || !status || !add_planned_drift(node, *status)) return {};
  Checks checks;
  std::map<std::string, Strings> unverified;
  for (const auto& reading : status->settings) {
    if (reading.state == Reading::State::Unverified) unverified[reading.why].push_back(reading.wanted.name);
    if (reading.state != Reading::State::Overridden) continue;
    const Problem problem = reading.problem("is");
    checks.push_back({"node", "settings", Fail, cat(problem.place, ": ", problem.message),
                      cat(problem.hint, "; then run nodesmith apply")});
  }
  for (const auto& [why, names] : unverified)
    checks.push_back({"node", "settings", Warn, cat("not verified: ", some_of(names)), why});
  if (checks.empty() && !status->settings.empty())
    checks.push_back({"node", "settings", Pass,
                      cat("each of ", counted(status->settings.size(), "declared setting"), " is in effect")});
  return checks;
}

Checks hotplug_errors(const Node& node, const Facts& facts, const Purpose& purpose,
                      const Result<ContainerdSetup>& containerd, const Checks& others) {
  const HotplugErrors errors = find_hotplug_errors(node, facts);
  const bool for_kata = std::ranges::any_of(purpose.advertisements,
                                            [](const Advertisement& one) { return one.name.starts_with("kata"); });
  if (errors.count == 0 && (errors.source.empty() || !for_kata)) return {};
  return {judge_hotplug(errors, others, containerd ? kata_configured_at(node, *containerd) : std::nullopt, wall_now())};
}

Result<ClusterView> view_of(const Node& node, Facts facts, const DiagnosisRequest& request, const Purpose& purpose) {
  Strings classes;
  for (const auto& advertisement : purpose.advertisements) {
    if (!advertisement.handler.empty()) add_once(classes, advertisement.handler);
  }
  if (!request.kubeconfig.empty() && !request.node_name.empty())
    return view_with_kubeconfig(request.kubeconfig, request.node_name, classes);
  if (!node.live()) return fail(Reason::NoCluster, "", "a folder has no kubelet to ask with");

  TRY(node.add_kubelet_facts(facts));
  const KubeletSetup kubelet = TRY(load_kubelet(facts));
  const std::string name = request.node_name.empty() ? kubelet.node_name(facts.hostname) : request.node_name;
  if (!request.kubeconfig.empty()) return view_with_kubeconfig(request.kubeconfig, name, classes);
  const auto kubeconfig = kubelet.service.flag({"kubeconfig"});
  if (!kubeconfig) return fail(Reason::NoCluster, facts.kubelet_unit, "it has no --kubeconfig");
  return view_as_kubelet(node, path_under("/", *kubeconfig), name, classes);
}

Checks judge_view(const Result<ClusterView>& view, const Purpose& purpose) {
  if (!view) {
    return {
        {"node", "cluster", Warn,
         cat("not checked: readiness, taints, labels, GPU resources, RuntimeClasses and pods; ", view.error().text()),
         "give --kubeconfig and --node, with leave to get the Node and RuntimeClasses and to list the node's pods"}};
  }
  if (!view->registered) {
    return {{"node", "ready", Fail, cat("the cluster has no Node ", view->name),
             "give its name with --node; or the kubelet has not registered, and its journal says why"}};
  }
  Checks checks = judge_gpus(*view, purpose);
  add(checks, judge_advertisements(*view, purpose));
  add(checks, judge_node(*view, purpose));
  return checks;
}

/// Runtimes keep the order in which they first came, and the node is last. Anyone may have written what was seen.
Checks arranged(Checks checks) {
  Strings order;
  for (auto& check : checks) {
    for (std::string* text : {&check.runtime, &check.seen, &check.remedy}) *text = printable(single_spaced(*text));
    if (check.runtime != "node") add_once(order, check.runtime);
  }
  order.emplace_back("node");
  Checks sorted;
  for (const auto& runtime : order)
    std::ranges::copy_if(checks, std::back_inserter(sorted), [&](const Check& one) { return one.runtime == runtime; });
  return sorted;
}

}  // namespace

Result<Diagnosis> diagnose(const Node& node, const DiagnosisRequest& request) {
  std::string stated = read_ledger(node.root).value_or(Ledger()).stated_distribution();
  for (const auto& owner : request.owners) {
    if (!owner.profile.distribution.empty()) stated = owner.profile.distribution;
  }
  const Facts facts = TRY(node.facts(stated));
  Strings names;
  Checks checks;
  const std::vector<Owner> owners = owners_to_go_by(node, request, checks);
  for (const auto& owner : owners) {
    names.push_back(owner.name);
    add(checks, examine_runtimes(owner.profile, facts));
  }
  if (owners.empty()) add(checks, survey_runtimes(facts));

  const auto containerd = load_containerd(facts);
  const Purpose purpose = purpose_of(node, owners, containerd);
  if (!containerd) checks.push_back({"node", "containerd", Fail, containerd.error().text(), "repair that file"});
  const std::string rival = containerd ? rival_runtime(facts, *containerd) : "";
  if (!rival.empty()) {
    checks.push_back({"node", "cri", owners.empty() ? Warn : Fail,
                      cat("the kubelet uses ", rival, ", so containerd's handlers reach no pod"),
                      "configure that runtime with files and scripts, or give the node containerd"});
  } else if (containerd && node.live()) {
    checks.push_back(served_handlers(node, facts, *containerd));
    if (checks.back().verdict != Fail) checks.push_back(trial_sandbox(node, *containerd));
  }
  add(checks, declared_settings(node));
  if (containerd && purpose.is_for_gpus()) checks.push_back(default_runtime(*containerd));
  add(checks, hotplug_errors(node, facts, purpose, containerd, checks));
  add(checks, judge_view(view_of(node, facts, request, purpose), purpose));
  return Diagnosis{std::move(names), arranged(std::move(checks)), facts.distribution.name};
}

}  // namespace nodesmith
