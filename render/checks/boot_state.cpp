#include "render/checks/boot_state.h"

#include "render/features/resources.h"
#include "render/node/config_text.h"
#include "render/node/service.h"

namespace nodesmith {
namespace {

Result<Strings> lines_of(const NodeFiles& node, const std::string& path) {
  if (!TRY(node.stat(path)).is_file()) return Strings();
  Strings lines;
  for (const auto& line : split(TRY(read_bounded(node, path)).value_or(""), '\n')) {
    std::string spaced = single_spaced(line);
    if (!spaced.empty() && spaced.front() != '#' && spaced.front() != ';') lines.push_back(std::move(spaced));
  }
  return lines;
}

}  // namespace

Result<std::map<std::string, BootSysctl>> sysctls_at_boot(const NodeFiles& node) {
  std::map<std::string, std::string> files;
  for (const char* folder : {"/etc/sysctl.d", "/usr/local/lib/sysctl.d", "/usr/lib/sysctl.d", "/lib/sysctl.d"}) {
    for (const auto& name : TRY(node.list(folder))) {
      if (name.ends_with(".conf") && !name.starts_with('.')) files.try_emplace(name, path_under(folder, name));
    }
  }
  // Distributions link it in under this name.
  files.try_emplace("99-sysctl.conf", "/etc/sysctl.conf");

  std::map<std::string, BootSysctl> sysctls;
  for (const auto& [name, path] : files) {
    for (const auto& line : TRY(lines_of(node, path))) {
      const auto equals = line.find('=');
      if (equals == std::string::npos) continue;
      const std::size_t start = line.starts_with('-') ? 1 : 0;
      sysctls[sysctl_with_dots(cat(trim(line.substr(start, equals - start))))] = {cat(trim(line.substr(equals + 1))),
                                                                                  path};
    }
  }
  return sysctls;
}

Result<Strings> swap_at_boot(const NodeFiles& node) {
  Strings sources;
  for (const auto& line : TRY(lines_of(node, "/etc/fstab"))) {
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
