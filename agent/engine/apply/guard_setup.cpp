#include "agent/engine/apply/guard_setup.h"

#include <ranges>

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

}  // namespace

Status install_guard(const Node& node) {
  TRY(put(node.root, places::guard, FileState::file(TRY(node.guard()), 0755)));
  if (const Finished tried = node.run({{places::guard, "--help"}}); !tried.succeeded()) {
    return fail(Reason::GuardUnavailable, places::guard, cat("it ", tried.explanation()),
                "its file system must allow programs");
  }
  TRY(put(node.root, places::boot_unit, FileState::file(cat(templates::guard_boot_service))));
  return put(node.root, places::boot_link, FileState::link(places::boot_unit));
}

Status start_guard(const Node& node, const std::string& change) {
  if (!node.live()) return {};
  const Status started = node.systemd->start_transient(cat("nodesmith-guard-", change, ".service"),
                                                       "Undo a nodesmith change unless it is committed",
                                                       {places::guard, "watch", change, "--host"}, 30s);
  if (!started) return fail(Reason::GuardUnavailable, started.error().place, started.error().message);
  return {};
}

Status remove_own_files(const NodeRoot& root, const Strings& parents) {
  const bool had_guard = TRY(root.entry(places::guard, NodeFiles::Bytes::Skip)).exists();
  for (const char* path : {places::boot_link, places::boot_unit, places::guard}) TRY(remove_file(root, path));
  if (had_guard) {
    for (const auto& folder :
         {folder_of(places::boot_link), folder_of(places::guard), folder_of(folder_of(places::guard))}) {
      TRY(remove_empty_folder(root, folder));
    }
  }
  for (const char* folder : {places::run_folder, places::state_folder}) {
    for (const auto& name : TRY(root.list(folder))) TRY(remove_tree(root, path_under(folder, name)));
    TRY(remove_empty_folder(root, folder));
  }
  for (const auto& folder : std::views::reverse(parents)) TRY(remove_empty_folder(root, folder));
  return {};
}

}  // namespace nodesmith
