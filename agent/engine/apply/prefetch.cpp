#include "agent/engine/apply/prefetch.h"

#include <map>

#include "agent/engine/resources/install_staging.h"

namespace nodesmith {

Status prefetch(const NodeRoot& root, const Plan& plan, Artifacts& artifacts) {
  for (const auto& operation : plan.operations) {
    if (operation.prefetch) TRY(operation.prefetch(artifacts));
  }

  std::map<std::uint64_t, std::uint64_t> by_device;
  for (const auto& change : plan.installs) {
    if (!change.wanted) continue;
    if (!artifacts.sizes.contains(change.place))
      artifacts.sizes.emplace(change.place, TRY(inspect_install(*change.wanted, plan.facts.architecture, artifacts)));
    const auto space = TRY(root.space_at(folder_of(change.place)));
    const std::uint64_t needed = by_device[space.device] += artifacts.sizes.at(change.place);
    // A script may be about to mount the disk.
    if (space.total == 0 || space.free >= needed || plan.is_provisional()) continue;
    return fail(Reason::LowDiskSpace, change.place,
                cat("its file system has ", size_text(space.free), " free, and the change needs ", size_text(needed)));
  }
  return {};
}

}  // namespace nodesmith
