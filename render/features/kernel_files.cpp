// How the files for the kernel's settings are read, and how the kernel spells their values.
#include <fnmatch.h>

#include <algorithm>

#include "render/features/kernel.h"
#include "render/node/config_text.h"
#include "render/node/hardware.h"

namespace nodesmith {
namespace {

Status add_sysctls(const NodeFiles& node, const std::string& path, BootSysctls& sysctls) {
  for (const auto& line : TRY(config_lines(node, path))) {
    const auto equals = line.find('=');
    if (equals == std::string::npos) continue;
    const std::size_t start = line.starts_with('-') ? 1 : 0;
    sysctls[sysctl_with_dots(cat(trim(line.substr(start, equals - start))))] = {cat(trim(line.substr(equals + 1))),
                                                                                path};
  }
  return {};
}

/// In decimal. The kernel reads "0x10" and "020" as C does. Nothing for what is no number.
std::optional<std::string> kernel_number(std::string_view word) {
  int base = word.size() > 1 && word.starts_with('0') ? 8 : 10;
  if (word.starts_with("0x") || word.starts_with("0X")) base = 16;
  const auto number = parse_integer(word.substr(base == 16 ? 2 : 0), base);
  return number ? std::optional(cat(*number)) : std::nullopt;
}

/// "10051,80,10050" is "80,10050-10051".
std::string as_ranges(const std::string& list) {
  Ranges ranges = parse_ranges(list).value_or(Ranges());
  if (ranges.empty()) return list;
  std::ranges::sort(ranges);
  Strings items;
  for (std::size_t i = 0; i < ranges.size();) {
    auto [first, last] = ranges[i];
    for (; i < ranges.size() && ranges[i].first - 1 <= last; ++i) last = std::max(last, ranges[i].second);
    items.push_back(first == last ? cat(first) : cat(first, '-', last));
  }
  return join(items, ",");
}

/// A mask of CPUs is padded with zeros, and has a comma after each 32 bits.
std::string as_mask(const std::string& mask) {
  const std::string digits = lower(replace_all(mask, ",", ""));
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

}  // namespace

Result<Strings> config_lines(const NodeFiles& node, const std::string& path) {
  if (!TRY(node.stat(path)).is_file()) return Strings();
  Strings lines;
  for (const auto& line : split(TRY(read_bounded(node, path)).value_or(""), '\n')) {
    std::string spaced = single_spaced(line);
    if (!spaced.empty() && spaced.front() != '#' && spaced.front() != ';') lines.push_back(std::move(spaced));
  }
  return lines;
}

Result<Strings> config_files(const NodeFiles& node, const std::string& name) {
  std::map<std::string, std::string> files;
  for (const char* parent : {"/etc", "/usr/local/lib", "/usr/lib", "/lib"}) {
    const std::string folder = path_under(parent, name);
    for (const auto& entry : TRY(node.list(folder))) {
      if (entry.ends_with(".conf") && !entry.starts_with('.')) files.try_emplace(entry, path_under(folder, entry));
    }
  }
  // Distributions link it in under this name.
  if (name == "sysctl.d") files.try_emplace("99-sysctl.conf", sysctl_conf);
  Strings paths;
  paths.reserve(files.size());
  for (auto& [entry, path] : files) paths.push_back(std::move(path));
  return paths;
}

Result<BootSysctls> sysctls_at_boot(const NodeFiles& node) {
  BootSysctls sysctls;
  for (const auto& path : TRY(config_files(node, "sysctl.d"))) TRY(add_sysctls(node, path, sysctls));
  return sysctls;
}

Result<BootSysctls> sysctls_after_reload(const NodeFiles& node) {
  BootSysctls sysctls = TRY(sysctls_at_boot(node));
  TRY(add_sysctls(node, sysctl_conf, sysctls));
  return sysctls;
}

bool sysctl_shows(const std::string& name, const std::string& shown, const std::string& written) {
  if (shown == written) return true;
  if (name.ends_with("_ports") || name.ends_with("_cpumask")) return as_ranges(shown) == as_ranges(written);
  if (name.ends_with("_bitmap") || name.ends_with("rps_default_mask")) return as_mask(shown) == as_mask(written);
  const Strings all = split(shown, ' ');
  const Strings given = split(written, ' ');
  return given.size() <= all.size() &&
         std::equal(given.begin(), given.end(), all.begin(), [](const std::string& one, const std::string& other) {
           return kernel_number(one) && kernel_number(one) == kernel_number(other);
         });
}

std::string sysfs_choice(const std::string& shown) {
  const auto open = shown.find('[');
  const auto close = shown.find(']', open);
  return close == std::string::npos ? single_spaced(shown) : shown.substr(open + 1, close - open - 1);
}

bool sysfs_shows(const std::string& choice, const std::string& written) {
  const auto as_switch = [](const std::string& word) -> std::optional<bool> {
    if (is_among(lower(word), {"y", "yes", "on", "true"})) return true;
    if (is_among(lower(word), {"n", "no", "off", "false"})) return false;
    return std::nullopt;
  };
  const auto is_on = [&](const std::string& word) {
    return kernel_number(word) ? std::optional(kernel_number(word) != "0") : as_switch(word);
  };
  if (as_switch(choice) || as_switch(written)) return is_on(choice) == is_on(written);
  return sysctl_shows("", choice, written);
}

bool glob_covers(const std::string& glob, const std::string& name) {
  return fnmatch(swap_dots_and_slashes(glob).c_str(), swap_dots_and_slashes(name).c_str(), FNM_PATHNAME) == 0;
}

Strings sysctls_matching(const NodeFiles& node, const std::string& glob) {
  const std::string top = "/proc/sys";
  Strings paths = {top};
  for (const auto& part : split(swap_dots_and_slashes(glob), '/')) {
    for (const auto& folder : std::exchange(paths, {})) {
      // A device may go at any moment.
      for (const auto& name : node.list(folder).value_or(Strings())) {
        if (fnmatch(part.c_str(), name.c_str(), 0) == 0) paths.push_back(path_under(folder, name));
      }
    }
  }
  std::erase_if(paths, [&](const std::string& path) { return !node.stat(path).value_or(FileState()).is_file(); });
  for (auto& path : paths) path = swap_dots_and_slashes(path.substr(top.size() + 1));
  return paths;
}

Result<std::map<std::string, std::string>> modules_at_boot(const NodeFiles& node, bool only_others) {
  std::map<std::string, std::string> modules;
  for (const auto& path : TRY(config_files(node, "modules-load.d"))) {
    if (only_others && name_of(path).starts_with("nodesmith-")) continue;
    for (const auto& line : TRY(config_lines(node, path))) modules[module_with_underscores(line)] = path;
  }
  return modules;
}

}  // namespace nodesmith
