#include <algorithm>

#include "agent/engine/deliveries.h"
#include "agent/engine/own_programs.h"
#include "base/architecture.h"
#include "base/digest.h"
#include "hostexec/trees.h"
#include "render/node/mount_table.h"

namespace nodesmith {
namespace {

/// All that decides what the delivery is. Where its artifacts come from does not.
std::string recipe_of(const Delivery& delivery) {
  const auto number = [](const auto& value) { return value ? cat(*value) : ""; };
  Strings parts = {delivery.unpacks ? "folder" : "file", delivery.subfolder, number(delivery.mode),
                   number(delivery.uid), number(delivery.gid)};
  for (const auto& artifact : delivery.artifacts) parts.push_back(artifact.sha256);
  for (const auto& part : delivery.parts) parts.push_back(part.path);
  return sha256(join(parts, "\n"));
}

/// A folder may stand for a node of another architecture than our own programs'.
Result<Delivery> without_foreign_programs(Delivery delivery, Plan& plan) {
  if (plan.facts.live) return delivery;
  for (const auto& part : std::exchange(delivery.parts, {})) {
    const bool fits =
        part.kind != Delivery::Part::Kind::OwnProgram ||
        architecture_of(TRY(own_program(part.path, Reason::ArtifactUnavailable))) == plan.facts.architecture;
    if (fits) {
      delivery.parts.push_back(part);
    } else {
      add_once(plan.not_done, cat("copy ", part.path, ", which is not for ", plan.facts.architecture, " here"));
    }
  }
  return delivery;
}

/// How the drop-ins on the node differ from those that are wanted. `known` are those that it was given last.
Result<std::vector<FileChange>> changed_drop_ins(const NodeRoot& root, const Delivery& delivery, Strings known) {
  std::vector<FileChange> changes;
  for (const auto& path : drop_in_paths(delivery)) add_once(known, path);
  for (const auto& within : known) {
    const std::string path = path_under(delivery.path, within);
    FileChange change{path, TRY(root.entry(path, NodeFiles::Bytes::Read))};
    if (delivery.drop_ins.contains(within))
      change.after = {FileState::Kind::File, delivery.drop_ins.at(within), 0644, geteuid(), getegid()};
    if (change.before.kind != change.after.kind || change.before.content != change.after.content)
      changes.push_back(std::move(change));
  }
  return changes;
}

/// What stands at the path of a first delivery is kept under a name of its own.
Result<std::string> name_for_original(const NodeRoot& root, const Delivery& delivery, Sketch& sketch) {
  const std::string& path = delivery.path;
  if (TRY(root.entry(path, NodeFiles::Bytes::Skip)).kind !=
      (delivery.is_folder() ? FileState::Kind::Folder : FileState::Kind::File))
    return fail(Reason::NodeFileInvalid, path,
                delivery.is_folder() ? "it is not a folder" : "it is not a regular file");
  std::string original = path_under(folder_of(path), cat('.', name_of(path), ".before-nodesmith"));
  while (TRY(root.entry(original, NodeFiles::Bytes::Skip)).exists()) original += '~';
  if (!TRY(root.list(path)).empty())
    sketch.warnings.push_back({Reason::Risky, path, "all that is in this folder now moves to " + original});
  return original;
}

Status withdraw(const NodeRoot& root, const std::string& path, const DeliveryRecord& record, Sketch& sketch,
                Plan& plan) {
  const std::string stamp = TRY(stamp_of(root, path, record.drop_ins));
  const bool has_original =
      !record.original.empty() && TRY(root.entry(record.original, NodeFiles::Bytes::Skip)).exists();
  if (!stamp.empty() && stamp != record.stamp) {
    sketch.warnings.push_back(
        {Reason::LeftInPlace, path,
         cat("it has been changed since ", join(record.owners, " and "), " put it there, so it stays as it is"),
         has_original ? "what was there before nodesmith is in " + record.original : ""});
  } else if (!stamp.empty() || has_original) {
    plan.deliveries.push_back({{path, cat(has_original ? "put back " : "delete ", path), "", record.owners},
                               std::nullopt,
                               !stamp.empty(),
                               has_original ? record.original : ""});
    plan.effects.add(record.effects);
  }
  return {};
}

Status claim(const NodeRoot& root, const Delivery& delivery, const std::string& owner, Sketch& sketch, Plan& plan) {
  const std::string& path = delivery.path;
  const std::string recipe = recipe_of(delivery);
  DeliveryRecord& record = sketch.ledger.deliveries[path];
  const auto [agreed, first] = sketch.drop_ins.try_emplace(path, delivery.drop_ins);
  const bool held = !record.owners.empty();
  if (held && (record.recipe != recipe || agreed->second != delivery.drop_ins))
    return conflict(path, owner, record.owners);
  add_owner(record.owners, owner);
  if (!first) return {};

  const std::string stamp = TRY(stamp_of(root, path, record.drop_ins));
  auto drop_ins = TRY(changed_drop_ins(root, delivery, std::exchange(record.drop_ins, drop_in_paths(delivery))));
  if (held)
    return drop_ins.empty() || !is_among(owner, plan.changing) ? Status()
                                                               : conflict(path, owner, sketch.staying(record.owners));
  const std::string last_recipe = std::exchange(record.recipe, recipe);
  record.effects = delivery.effects;
  if (last_recipe == recipe && stamp == record.stamp) {
    for (const auto& one : drop_ins) sketch.put(one.path, one.after, {{owner}, {.aside = true}});
    return {};
  }
  DeliveryChange change{{path,
                         cat(delivery.unpacks ? "unpack " : "deliver ", path),
                         stamp.empty() ? "it has been deleted" : "it has been changed",
                         {owner}},
                        delivery,
                        !stamp.empty()};
  if (!last_recipe.empty() && stamp != record.stamp) sketch.warnings.push_back({Reason::Drift, path, change.finding});
  if (last_recipe.empty() && change.replaces)
    change.original = record.original = TRY(name_for_original(root, delivery, sketch));
  change.drop_ins = std::move(drop_ins);
  plan.deliveries.push_back(std::move(change));
  plan.effects.add(delivery.effects);
  return {};
}

/// The one's rename would carry the other away.
Status refuse_overlaps(const Sketch& sketch, const Plan& plan) {
  Strings paths = sketch.ledger.paths();
  for (const auto& [path, touch] : sketch.touched) {
    if (sketch.ledger.files.contains(path) || sketch.ledger.shared.contains(path)) continue;
    // A drop-in; or a file that we give up, in a folder that then makes way.
    const bool within_a_held_folder = std::ranges::any_of(
        sketch.ledger.deliveries,
        [&, &file = path](const auto& held) { return file != held.first && is_at_or_under(file, held.first); });
    if (!within_a_held_folder) paths.push_back(path);
  }
  Strings delivered;
  for (const auto& [path, record] : sketch.ledger.deliveries) delivered.push_back(path);
  for (const auto& change : plan.deliveries) {
    if (change.wanted) continue;
    delivered.push_back(change.place);
    paths.push_back(change.place);
  }
  for (const auto& whole : delivered) {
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
  if (plan.deliveries.empty()) return {};
  for (const auto& [point, options] : TRY(mounts_of(root))) {
    for (const auto& change : plan.deliveries) {
      if (is_at_or_under(point, change.place))
        return fail(Reason::NodeFileInvalid, change.place,
                    cat("it is replaced by a rename, and ", point, " is a mount point"),
                    "give a path beneath the mount");
    }
  }
  return {};
}

}  // namespace

Status plan_deliveries(const NodeRoot& root, Sketch& sketch, const std::vector<Resources>& wanted, Plan& plan) {
  std::set<std::string> declared;
  for (const auto& resources : wanted) {
    for (const auto& delivery : resources.deliveries) declared.insert(delivery.path);
  }
  for (const auto& [path, record] : sketch.release(sketch.ledger.deliveries, declared))
    TRY(withdraw(root, path, record, sketch, plan));
  for (const auto& resources : wanted) {
    for (const auto& delivery : resources.deliveries)
      TRY(claim(root, TRY(without_foreign_programs(delivery, plan)), resources.owner, sketch, plan));
  }
  TRY(refuse_mounts(root, plan));
  return refuse_overlaps(sketch, plan);
}

}  // namespace nodesmith
