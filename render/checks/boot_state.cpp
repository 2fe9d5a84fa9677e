#include "render/checks/boot_state.h"

#include "render/features/kernel.h"
#include "render/node/unit.h"

namespace nodesmith {

Result<Strings> swap_at_boot(const NodeFiles& node) {
  Strings sources;
  for (const auto& line : TRY(config_lines(node, "/etc/fstab"))) {
    const Strings columns = split(line, ' ');
    if (columns.size() > 2 && columns[2] == "swap" &&
        (columns.size() < 4 || !is_among("noauto", split(columns[3], ','))))
      sources.push_back(cat("/etc/fstab's line for ", columns[0]));
  }
  for (const auto& folder : TRY(node.list(unit_folder))) {
    if (!folder.ends_with(".wants") && !folder.ends_with(".requires")) continue;
    for (const auto& name : TRY(node.list(path_under(unit_folder, folder)))) {
      if (name.ends_with(".swap") && TRY(load_unit(node, name)).file) add_once(sources, name);
    }
  }
  return sources;
}

}  // namespace nodesmith
