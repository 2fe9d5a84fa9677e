#include "agent/engine/apply/guard_setup.h"

#include <ranges>

#include "agent/engine/apply/transaction.h"
#include "agent/guard/job.h"
#include "base/places.h"
#include "hostexec/durable.h"
#include "hostexec/trees.h"
#include "templates/templates.h"

namespace nodesmith {
namespace {

Status put(const NodeRoot& root, const std::string& path, const FileState& wanted) {
  const FileState present = TRY(root.entry(path, NodeFiles::Bytes::Read));
  if (present.kind == wanted.kind && present.content == wanted.content && present.mode == wanted.mode) return {};
  TRY(make_folders(root, folder_of(path)));
  return replace_file(root, path, wanted);
}

std::string place_for_guard(const NodeRoot& root) {
  for (const char* path : places::guards) {
    const auto space = root.space_at(folder_of(path));
    if (space && !space->is_read_only && space->allows_programs) return path;
  }
  return places::guards.front();
}

/// One on a file system that has become read-only stays.
Status remove_guard_at(const NodeRoot& root, const std::string& path) {
  const std::string folder = folder_of(path);
  if (!TRY(root.stat(folder)).exists() || TRY(root.space_at(folder)).is_read_only) return {};
  TRY(remove_file(root, path));
  TRY(remove_empty_folder(root, folder));
  return remove_empty_folder(root, folder_of(folder));
}

Status remove_boot_unit(const Node& node) {
  TRY(remove_file(node.root, places::boot_link));
  if (!TRY(node.root.entry(places::boot_unit, NodeFiles::Bytes::Skip)).exists()) return {};
  TRY(remove_empty_folder(node.root, folder_of(places::boot_link)));
  TRY(remove_file(node.root, places::boot_unit));
  // Or systemd goes on listing the unit until the next boot, which is no reason to fail.
  if (node.live()) std::ignore = node.systemd->reload(2min);
  return {};
}

}  // namespace

Status install_guard(const Node& node) {
  const std::string guard = place_for_guard(node.root);
  TRY(put(node.root, guard, FileState::file(TRY(node.guard()), 0755)));
  if (const Finished tried = node.run({{guard, "--help"}}); !tried.succeeded()) {
    return fail(Reason::GuardUnavailable, guard, cat("it ", tried.explanation()),
                "its file system must allow programs");
  }
  TRY(put(node.root, places::boot_unit,
          FileState::file(replace_all(cat(templates::guard_boot_service), "@GUARD@", guard))));
  return put(node.root, places::boot_link, FileState::link(places::boot_unit));
}

Status start_guard(const Node& node, const std::string& change) {
  if (!node.live()) return {};
  const Status started = node.systemd->start_transient(cat("nodesmith-guard-", change, ".service"),
                                                       "Undo a nodesmith change unless it is committed",
                                                       {installed_guard(node.root), "watch", change, "--host"}, 30s);
  if (!started) return fail(Reason::GuardUnavailable, started.error().place, started.error().message);
  return {};
}

Status remove_own_files(const Node& node, const Strings& parents) {
  const NodeRoot& root = node.root;
  // If the commit could not tidy up, its log is all that tells where its backup files are.
  TRY(recover(undo_context(node)));
  TRY(remove_boot_unit(node));
  for (const char* path : places::guards) TRY(remove_guard_at(root, path));
  for (const char* folder : {places::run_folder, places::state_folder}) {
    for (const auto& name : TRY(root.list(folder))) TRY(remove_tree(root, path_under(folder, name)));
    TRY(remove_empty_folder(root, folder));
  }
  for (const auto& folder : std::views::reverse(parents)) TRY(remove_empty_folder(root, folder));
  return {};
}

}  // namespace nodesmith
