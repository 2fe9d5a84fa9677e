// Files and folders that come from artifacts, and are ours whole.
#include <algorithm>

#include "agent/engine/node/own_programs.h"
#include "agent/engine/resources/install_staging.h"
#include "agent/engine/resources/kinds.h"
#include "base/architecture.h"
#include "base/digest.h"
#include "hostexec/trees.h"
#include "render/node/mount_table.h"

namespace nodesmith {
namespace {

/// All that decides what the install is. Where its artifacts come from does not.
std::string input_digest_of(const ArtifactInstall& install) {
  const auto number = [](const auto& value) { return value ? cat(*value) : ""; };
  Strings parts = {install.unpacks ? "folder" : "file", install.subfolder, number(install.mode), number(install.uid),
                   number(install.gid)};
  for (const auto& artifact : install.artifacts) parts.push_back(artifact.sha256);
  for (const auto& part : install.parts) parts.push_back(part.path);
  return sha256(join(parts, "\n"));
}

/// A folder may stand for a node of another architecture than our own programs'.
Result<ArtifactInstall> without_foreign_programs(ArtifactInstall install, Plan& plan) {
  if (plan.facts.live) return install;
  for (const auto& part : std::exchange(install.parts, {})) {
    const bool fits =
        part.kind != ArtifactInstall::Part::Kind::OwnProgram ||
        architecture_of(TRY(own_program(part.path, Reason::ArtifactUnavailable))) == plan.facts.architecture;
    if (fits) {
      install.parts.push_back(part);
    } else {
      add_once(plan.not_done, cat("copy ", part.path, ", which is not for ", plan.facts.architecture, " here"));
    }
  }
  return install;
}

/// How the drop-ins on the node differ from those that are wanted. `known` are those that it was given last.
Result<std::vector<FileChange>> changed_drop_ins(const NodeRoot& root, const ArtifactInstall& install, Strings known) {
  std::vector<FileChange> changes;
  for (const auto& path : drop_in_paths(install)) add_once(known, path);
  for (const auto& within : known) {
    const std::string path = path_under(install.path, within);
    FileChange change{path, TRY(root.entry(path, NodeFiles::Bytes::Read))};
    if (install.drop_ins.contains(within))
      change.after = {FileState::Kind::File, install.drop_ins.at(within), 0644, geteuid(), getegid()};
    if (change.before.kind != change.after.kind || change.before.content != change.after.content)
      changes.push_back(std::move(change));
  }
  return changes;
}

/// What stands at the path of a first install is kept under a name of its own.
Result<std::string> name_for_original(PlanDraft& draft, const ArtifactInstall& install) {
  const NodeRoot& root = draft.node.root;
  const std::string& path = install.path;
  using Entry = FileState::Kind;
  const Entry kind = TRY(root.entry(path, NodeFiles::Bytes::Skip)).kind;
  if (install.is_folder() ? kind != Entry::Folder : kind != Entry::File && kind != Entry::Link)
    return fail(Reason::NodeFileInvalid, path, install.is_folder() ? "it is not a folder" : "it is not a regular file");
  std::string original = path_under(folder_of(path), cat('.', name_of(path), ".before-nodesmith"));
  while (TRY(root.entry(original, NodeFiles::Bytes::Skip)).exists()) original += '~';
  if (install.is_folder() && !TRY(root.list(path)).empty())
    draft.warnings.push_back({Reason::Risky, path, "all that is in this folder now moves to " + original});
  return original;
}

Status withdraw_install(PlanDraft& draft, const std::string& path, const InstallRecord& record) {
  const NodeRoot& root = draft.node.root;
  Plan& plan = draft.plan;
  const std::string fingerprint = TRY(tree_fingerprint(root, path, record.drop_ins));
  const bool has_original =
      !record.original.empty() && TRY(root.entry(record.original, NodeFiles::Bytes::Skip)).exists();
  if (!fingerprint.empty() && fingerprint != record.fingerprint) {
    draft.warnings.push_back(
        {Reason::LeftInPlace, path,
         cat("it has been changed since ", join(record.owners, " and "), " put it there, so it stays as it is"),
         has_original ? "what was there before nodesmith is in " + record.original : ""});
  } else if (!fingerprint.empty() || has_original) {
    plan.installs.push_back({{path, cat(has_original ? "put back " : "delete ", path), "", record.owners},
                             std::nullopt,
                             !fingerprint.empty(),
                             has_original ? record.original : ""});
    plan.effects.add(record.effects);
  }
  return {};
}

Status claim_install(PlanDraft& draft, const std::string& owner, const ArtifactInstall& install) {
  const NodeRoot& root = draft.node.root;
  Plan& plan = draft.plan;
  const std::string& path = install.path;
  const std::string input_digest = input_digest_of(install);
  InstallRecord& record = draft.ledger.installs[path];
  const auto [agreed, first] = draft.drop_ins.try_emplace(path, install.drop_ins);
  const bool held = !record.owners.empty();
  if (held && (record.input_digest != input_digest || agreed->second != install.drop_ins))
    return conflict(path, owner, record.owners);
  add_owner(record.owners, owner);
  // Whoever replaces it, each of its owners gets its restarts.
  if (held) record.effects.add(install.effects);
  if (std::ranges::find(plan.installs, path, &Step::place) != plan.installs.end()) plan.effects.add(install.effects);
  if (!first) return {};

  const std::string fingerprint = TRY(tree_fingerprint(root, path, record.drop_ins));
  auto drop_ins = TRY(changed_drop_ins(root, install, std::exchange(record.drop_ins, drop_in_paths(install))));
  if (held)
    return drop_ins.empty() || !is_among(owner, plan.changing) ? Status()
                                                               : conflict(path, owner, draft.staying(record.owners));
  const std::string last_input_digest = std::exchange(record.input_digest, input_digest);
  record.effects = install.effects;
  if (last_input_digest == input_digest && fingerprint == record.fingerprint) {
    for (const auto& one : drop_ins) draft.put(one.path, one.after, {{owner}, {.stage_in_parent = true}});
    return {};
  }
  InstallChange change{{path,
                        cat(install.unpacks ? "unpack " : "deliver ", path),
                        fingerprint.empty() ? "it has been deleted" : "it has been changed",
                        {owner}},
                       install,
                       !fingerprint.empty()};
  if (!last_input_digest.empty() && fingerprint != record.fingerprint)
    draft.warnings.push_back({Reason::Drift, path, change.finding});
  if (last_input_digest.empty() && change.replaces)
    change.original = record.original = TRY(name_for_original(draft, install));
  change.drop_ins = std::move(drop_ins);
  plan.installs.push_back(std::move(change));
  plan.effects.add(install.effects);
  return {};
}

/// The one's rename would carry the other away.
Status refuse_overlaps(const PlanDraft& draft) {
  Strings paths = draft.ledger.paths();
  for (const auto& [path, touch] : draft.touched) {
    if (draft.ledger.files.contains(path) || draft.ledger.shared.contains(path)) continue;
    // A drop-in; or a file that we give up, in a folder that then makes way.
    const bool within_a_held_folder = std::ranges::any_of(draft.ledger.installs, [&, &file = path](const auto& held) {
      return file != held.first && is_at_or_under(file, held.first);
    });
    if (!within_a_held_folder) paths.push_back(path);
  }
  Strings installed;
  for (const auto& [path, record] : draft.ledger.installs) installed.push_back(path);
  for (const auto& change : draft.plan.installs) {
    if (change.wanted) continue;
    installed.push_back(change.place);
    paths.push_back(change.place);
  }
  for (const auto& whole : installed) {
    int found = 0;
    for (const auto& path : paths) {
      if (!is_at_or_under(path, whole) || (path == whole && ++found == 1)) continue;
      return fail(Reason::OwnerConflict, path,
                  cat("nodesmith manages this by itself, and as ", whole, " from an artifact"),
                  "keep one of them; to move from one to the other, take the old one out in a revision of its own");
    }
  }
  return {};
}

/// A mount point cannot be renamed back, and what is under one must not be deleted.
Status refuse_mounts(const NodeRoot& root, const Plan& plan) {
  if (plan.installs.empty()) return {};
  for (const auto& [point, options] : TRY(mounts_of(root))) {
    for (const auto& change : plan.installs) {
      if (is_at_or_under(point, change.place))
        return fail(Reason::NodeFileInvalid, change.place,
                    cat("it is replaced by a rename, and ", point, " is a mount point"),
                    "give a path beneath the mount");
    }
  }
  return {};
}

/// After the draft has all its files, since none of them may be at or under an install's path. Changed drop-ins join
/// them.
Status plan_installs(PlanDraft& draft) {
  std::set<std::string> declared;
  for (const auto& resources : draft.wanted) {
    for (const auto& install : resources.installs) declared.insert(install.path);
  }
  for (const auto& [path, record] : draft.release(draft.ledger.installs, declared))
    TRY(withdraw_install(draft, path, record));
  for (const auto& resources : draft.wanted) {
    for (const auto& install : resources.installs)
      TRY(claim_install(draft, resources.owner, TRY(without_foreign_programs(install, draft.plan))));
  }
  TRY(refuse_mounts(draft.node.root, draft.plan));
  return refuse_overlaps(draft);
}

}  // namespace

extern const ResourceKind artifact_install_kind{
    .round = ResourceKind::Round::Files, .plan = plan_installs, .held_by = places_in<&Ledger::installs>};

}  // namespace nodesmith
