#include "render/node/mount_table.h"

namespace nodesmith {

Result<std::vector<NodeMount>> mounts_of(const NodeFiles& node) {
  constexpr std::size_t point_column = 4;
  std::vector<NodeMount> mounts;
  for (const auto& line : split(TRY(node.read("/proc/1/mountinfo")).value_or(""), '\n')) {
    const Strings columns = split(line, ' ');
    if (columns.size() <= point_column + 1) continue;
    mounts.push_back({replace_all(columns[point_column], "\\040", " "),
                      split(cat(columns[point_column + 1], ',', columns.back()), ',')});
  }
  return mounts;
}

}  // namespace nodesmith
