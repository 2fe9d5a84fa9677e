#include "agent/engine/planner.h"

#include <algorithm>
#include <set>

#include "agent/engine/scripts.h"
#include "agent/engine/sketch.h"
#include "agent/guard/places.h"
#include "render/features/features.h"

namespace nodesmith {
namespace {

/// Features see the node without what we did to it, so that they declare the same at every run.
Result<std::vector<Resources>> render(const std::vector<Spec>& specs, const Sketch& sketch, const Facts& facts) {
  Overlay baseline(*facts.files);
  revert_files(sketch, baseline);
  TRY(revert_keys(sketch, baseline));
  return render_features(specs, facts.with(baseline));
}

/// Only root can give a file away, and a plan that asks for it would never be done.
void drop_accounts(Resources& resources, Plan& plan) {
  for (auto& file : resources.files) {
    if (file.uid || file.gid) plan.not_done.push_back(cat("set the owner of ", file.path));
    file.uid = file.gid = std::nullopt;
  }
}

Status settle(Sketch& sketch, const std::vector<Resources>& wanted) {
  TRY(withdraw_files(sketch, wanted));
  TRY(withdraw_keys(sketch, wanted));
  for (const auto& resources : wanted) TRY(claim_files(sketch, resources));
  for (const auto& resources : wanted) TRY(claim_keys(sketch, resources));
  return settle_key_privacy(sketch);
}

Status plan_scripts(const Node& node, const Resources& resources, const Ledger& before, OwnerRecord& record,
                    Plan& plan) {
  record.scripts.clear();
  for (const auto& script : resources.scripts) {
    const auto digest = script_digest(node.root, script);
    if (!digest && node.live()) return Failure(digest.error());
    const auto has_run = [&](const auto& owner) {
      return digest && plan.owners.contains(owner.first) && owner.second.scripts.contains(*digest);
    };
    const auto ran = std::ranges::find_if(before.owners, has_run);
    if (ran != before.owners.end()) {
      record.scripts[*digest] = ran->second.scripts.at(*digest);
    } else if (node.live()) {
      record.scripts[*digest] = script.place;
      plan.scripts.push_back(script);
      add_once(plan.changing, resources.owner);
    } else {
      plan.not_done.push_back(cat("run the script at ", script.place));
    }
  }
  return {};
}

/// Records an owner's revision in the sketch's ledger.
Result<Spec> plan_owner(const Node& node, const Owner& owner, const Ledger& before, Expressions& expressions,
                        Sketch& sketch, Plan& plan) {
  Resolved resolved = TRY(expressions.resolve_owner(owner, before));
  add_problems(plan.warnings, resolved.warnings);
  OwnerRecord& record = sketch.ledger.owners[owner.name];
  const OwnerRecord last = std::exchange(record, next_record(owner, before, plan.action));
  record.expressions = std::move(resolved.outcomes);
  record.boot_id = record.expressions.empty() ? "" : node.boot_id();
  if (record.revision != last.revision || record.expressions != last.expressions) plan.changing.push_back(owner.name);
  for (const auto& check : record.health_checks) {
    if (std::ranges::find(last.health_checks, check) != last.health_checks.end()) continue;
    if (node.live()) {
      plan.new_checks.push_back(check);
    } else {
      plan.not_done.push_back(cat("run the health check ", check.command.front()));
    }
  }
  return std::move(resolved.spec);
}

Status refuse_reserved(const NodeFiles& node, const std::string& path) {
  if (!is_utf8(path)) return fail(Reason::NodeFileInvalid, "", "a link leads to a path that is not UTF-8");
  for (const char* ours : {places::state_folder, places::run_folder, places::guard, places::boot_unit}) {
    if (name_of(path) != name_of(ours) && !contains(path, "/nodesmith/")) continue;
    if (cat(path, '/').starts_with(TRY(node.follow(ours)) + '/'))
      return fail(Reason::NodeFileInvalid, path, "this path is nodesmith's own");
  }
  return {};
}

Status collect_files(const Node& node, const Sketch& sketch, Plan& plan) {
  for (const auto& [path, touch] : sketch.touched) {
    FileChange change{path, TRY(node.root.entry(path, NodeFiles::Bytes::Read)),
                      TRY(sketch.node.entry(path, NodeFiles::Bytes::Read)), touch.owners, touch.free_form};
    if (change.before == change.after) continue;
    TRY(refuse_reserved(node.root, path));
    if (change.before.kind != change.after.kind || change.before.content != change.after.content)
      plan.effects.add(touch.effects);
    plan.files.push_back(std::move(change));
  }
  for (const auto& drift : TRY(find_drift(plan.ledger, node.root))) {
    if (std::ranges::find(plan.files, drift.problem.place, &FileChange::path) == plan.files.end()) continue;
    if (sketch.staying(drift.owners) == drift.owners) continue;
    const auto left = [&](const Problem& one) {
      return one.place == drift.problem.place && one.message.starts_with(drift.problem.message);
    };
    if (std::ranges::none_of(sketch.warnings, left)) plan.warnings.push_back(drift.problem);
  }
  return {};
}

/// Finds the folders that the new files lack, and those of ours that no file needs any more.
Status collect_folders(Sketch& sketch, Plan& plan) {
  std::set<std::string> missing;
  for (const auto& change : plan.files) {
    for (auto folder = folder_of(change.path); change.after.exists(); folder = folder_of(folder)) {
      const FileState state = TRY(sketch.node.stat(folder));
      if (state.kind == FileState::Kind::Folder) break;
      if (state.exists()) return fail(Reason::NodeFileInvalid, change.path, cat(folder, " is not a folder"));
      missing.insert(folder);
    }
  }
  plan.new_folders = {missing.begin(), missing.end()};

  std::set<std::string> needed;
  const auto need = [&](std::string path) {
    while (needed.insert(path = folder_of(path)).second) {
    }
  };
  for (const auto& [path, record] : sketch.ledger.files) need(path);
  for (const auto& [path, record] : sketch.ledger.shared) need(path);
  need(TRY(sketch.node.locate(places::ledger)));
  missing.insert(sketch.ledger.folders.begin(), sketch.ledger.folders.end());
  sketch.ledger.folders.clear();
  for (const auto& folder : missing)
    (needed.contains(folder) ? sketch.ledger.folders : plan.spent_folders).push_back(folder);
  std::ranges::reverse(plan.spent_folders);
  return {};
}

}  // namespace

Result<Plan> make_plan(const Node& node, const Intent& intent, const Ledger& ledger, Action action,
                       Expressions& expressions) {
  Plan plan{.action = action, .changing = intent.withdrawn, .ledger = ledger};
  Sketch sketch{Overlay(node.root), ledger};
  for (const auto& name : intent.withdrawn) {
    plan.owners[name] = "";
    sketch.ledger.owners.erase(name);
  }
  for (const auto& owner : intent.owners) plan.owners[owner.name] = owner.revision;
  for (const auto& [name, revision] : plan.owners) sketch.leaving.push_back(name);

  std::vector<Spec> specs;
  specs.reserve(intent.owners.size());
  for (const auto& owner : intent.owners)
    specs.push_back(TRY(plan_owner(node, owner, ledger, expressions, sketch, plan)));
  plan.facts = TRY(node.facts(declared_kubelet_unit(specs)));
  auto wanted = TRY(render(specs, sketch, plan.facts));
  for (auto& resources : wanted) {
    if (geteuid() != 0) drop_accounts(resources, plan);
    add_problems(plan.warnings, resources.warnings);
    TRY(plan_scripts(node, resources, ledger, sketch.ledger.owners.at(resources.owner), plan));
  }
  TRY(settle(sketch, wanted));
  TRY(collect_files(node, sketch, plan));
  TRY(collect_folders(sketch, plan));
  add_problems(plan.warnings, sketch.warnings);
  for (const auto& name : action == Action::Remove ? intent.withdrawn : Strings()) {
    for (const auto& [digest, place] : ledger.owners.at(name).scripts) {
      plan.warnings.push_back({Reason::LeftInPlace, place, "what this script did is not undone"});
    }
  }
  plan.ledger = std::move(sketch.ledger);
  return plan;
}

Overlay node_after(const Node& node, const Plan& plan) {
  Overlay after(node.root);
  for (const auto& change : plan.files) after.put(change.path, change.after);
  return after;
}

}  // namespace nodesmith
