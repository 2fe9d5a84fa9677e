#include <algorithm>

#include "agent/engine/deliveries.h"
#include "base/digest.h"
#include "hostexec/trees.h"

namespace nodesmith {
namespace {

/// All that decides what the delivery is. Where its artifacts come from does not.
std::string recipe_of(const Delivery& delivery) {
  const auto number = [](const auto& value) { return value ? cat(*value) : ""; };
  Strings parts = {delivery.unpacks ? "folder" : "file", delivery.subfolder, number(delivery.mode),
                   number(delivery.uid), number(delivery.gid)};
  for (const auto& artifact : delivery.artifacts) parts.push_back(artifact.sha256);
  return sha256(join(parts, "\n"));
}

Status withdraw(const NodeRoot& root, const std::string& path, const DeliveryRecord& record, Sketch& sketch,
                Plan& plan) {
  const std::string stamp = TRY(stamp_of(root, path));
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
  if (!record.owners.empty() && record.recipe != recipe) return conflict(path, owner, record.owners);
  const bool first = record.owners.empty();
  add_owner(record.owners, owner);
  if (!first) return {};

  const std::string stamp = TRY(stamp_of(root, path));
  const std::string last_recipe = std::exchange(record.recipe, recipe);
  record.effects = delivery.effects;
  if (last_recipe == recipe && stamp == record.stamp) return {};
  DeliveryChange change{{path,
                         cat(delivery.unpacks ? "unpack " : "deliver ", path),
                         stamp.empty() ? "it has been deleted" : "it has been changed",
                         {owner}},
                        delivery,
                        !stamp.empty()};
  if (!last_recipe.empty() && stamp != record.stamp) sketch.warnings.push_back({Reason::Drift, path, change.finding});
  if (last_recipe.empty() && change.replaces) {
    const FileState present = TRY(root.entry(path, NodeFiles::Bytes::Skip));
    if (present.kind != (delivery.unpacks ? FileState::Kind::Folder : FileState::Kind::File))
      return fail(Reason::NodeFileInvalid, path, delivery.unpacks ? "it is not a folder" : "it is not a regular file");
    record.original = path_under(folder_of(path), cat('.', name_of(path), ".before-nodesmith"));
    while (TRY(root.entry(record.original, NodeFiles::Bytes::Skip)).exists()) record.original += '~';
    change.original = record.original;
    if (!TRY(root.list(path)).empty())
      sketch.warnings.push_back({Reason::Risky, path, "all that is in this folder now moves to " + record.original});
  }
  plan.deliveries.push_back(std::move(change));
  plan.effects.add(delivery.effects);
  return {};
}

/// The one's rename would carry the other away.
Status refuse_overlaps(const Sketch& sketch, const Plan& plan) {
  Strings paths = sketch.ledger.paths();
  for (const auto& [path, touch] : sketch.touched) {
    if (!sketch.ledger.files.contains(path) && !sketch.ledger.shared.contains(path)) paths.push_back(path);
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
  constexpr std::size_t mount_point_column = 4;
  if (plan.deliveries.empty()) return {};
  for (const auto& line : split(TRY(root.read("/proc/1/mountinfo")).value_or(""), '\n')) {
    const Strings columns = split(line, ' ');
    const std::string point =
        columns.size() > mount_point_column ? replace_all(columns[mount_point_column], "\\040", " ") : "/";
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
    for (const auto& delivery : resources.deliveries) TRY(claim(root, delivery, resources.owner, sketch, plan));
  }
  TRY(refuse_mounts(root, plan));
  return refuse_overlaps(sketch, plan);
}

}  // namespace nodesmith
