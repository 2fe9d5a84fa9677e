#include "render/node/boot_loader.h"

#include <algorithm>
#include <cstring>

#include "render/node/config_text.h"

namespace nodesmith {
namespace {

constexpr std::size_t environment_bytes = 1024;

struct BootEntry {
  Strings names;  ///< All that `default` may call it.
  Strings lines;
  std::string file;
};

Failure no_loader(const std::string& place, std::string message) {
  return fail(Reason::NoTrialBoot, place, std::move(message), "set the arguments in the node's image");
}

std::string without_quotes(std::string_view word) { return replace_all(replace_all(cat(word), "'", ""), "\"", ""); }

Result<std::string> text_or_none(const NodeFiles& node, const std::string& path) {
  return TRY(node.stat(path)).is_file() ? TRY(read_bounded(node, path)).value_or("") : "";
}

bool is_command(const std::string& line, std::string_view name) {
  const auto words = argument_views(line);
  return !words.empty() && words.front() == name;
}

bool reads_entry_files(const Strings& script) {
  return std::ranges::any_of(script, [](const std::string& line) { return is_command(line, "blscfg"); });
}

/// The one on the EFI partition may only lead to another.
Result<std::string> find_grub_config(const NodeFiles& node) {
  Strings paths = {"/boot/grub/grub.cfg", "/boot/grub2/grub.cfg"};
  const bool is_efi = TRY(node.stat("/sys/firmware/efi")).exists();
  for (const auto& vendor : TRY(node.list("/boot/efi/EFI"))) {
    if (lower(vendor) != "boot")
      paths.insert(is_efi ? paths.begin() : paths.end(), cat("/boot/efi/EFI/", vendor, "/grub.cfg"));
  }
  for (const auto& path : paths) {
    const std::string text = TRY(text_or_none(node, path));
    if (contains(text, "menuentry ") || reads_entry_files(split(text, '\n'))) return path;
  }
  return no_loader("/boot", "it has no grub.cfg with entries, so the node cannot boot one of them once");
}

/// The last value that the script gives it, other than for one boot.
std::string value_set_in(const Strings& script, std::string_view variable) {
  std::string value;
  for (const auto& line : script) {
    const auto words = argument_views(line);
    if (words.size() == 2 && words[0] == "set" && words[1].starts_with(cat(variable, '=')) &&
        !contains(line, "next_entry"))
      value = without_quotes(words[1].substr(variable.size() + 1));
  }
  return value;
}

/// An entry in a submenu is called "1>2", with the title or the id for either number.
Strings names_within(const Strings& menu, const Strings& words, int index) {
  Strings own = {cat(index), without_quotes(words[1])};
  for (std::size_t at = 2; at + 1 < words.size(); ++at) {
    if (is_among(words[at], {"$menuentry_id_option", "--id"})) own.push_back(without_quotes(words[at + 1]));
  }
  if (menu.empty()) return own;
  Strings names(own.begin() + 2, own.end());
  for (const auto& outer : menu) {
    for (const auto& name : own) names.push_back(cat(outer, '>', name));
  }
  return names;
}

std::vector<BootEntry> entries_in_script(const Strings& script) {
  struct Level {
    Strings names;
    int count = 0;
  };
  constexpr std::size_t deepest = 4;
  std::vector<Level> levels(1);
  std::vector<BootEntry> entries;
  bool in_entry = false;
  for (const auto& line : script) {
    const Strings words = split_arguments(line);
    if (words == Strings{"}"}) {
      if (!std::exchange(in_entry, false) && levels.size() > 1) levels.pop_back();
    } else if (in_entry) {
      entries.back().lines.push_back(line);
    } else if (words.size() > 2 && words.back() == "{" && is_among(words.front(), {"menuentry", "submenu"})) {
      Strings names = names_within(levels.back().names, words, levels.back().count++);
      in_entry = words.front() == "menuentry";
      if (in_entry) entries.push_back({names});
      if (!in_entry && levels.size() < deepest) levels.push_back({names});
    }
  }
  return entries;
}

/// The newest comes first.
Result<std::vector<BootEntry>> entries_in_files(const NodeFiles& node) {
  Strings names = TRY(node.list(loader_entries));
  std::erase_if(names, [](const std::string& name) { return !name.ends_with(".conf") || contains(name, "nodesmith"); });
  for (auto& name : names) name.erase(name.rfind('.'));
  std::ranges::sort(names,
                    [](const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) > 0; });
  std::vector<BootEntry> entries;
  for (const auto& name : names) {
    const std::string path = TRY(node.follow(path_under(loader_entries, name + ".conf")));
    BootEntry entry{{cat(entries.size()), name}, split(TRY(text_or_none(node, path)), '\n'), path};
    for (const auto& line : entry.lines) {
      if (is_command(line, "title")) entry.names.emplace_back(trim(trim(line).substr(std::strlen("title"))));
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

/// A driver that GRUB needs for /boot, and through which it cannot write. Empty if there is none.
std::string read_only_driver(const BootLoader& loader, const Strings& script) {
  if (is_at_or_under(loader.environment, "/boot/efi")) return "";
  std::string driver;
  for (const auto& line : loader.entry_file.empty() ? loader.entry : script) {
    if (is_command(line, "blscfg")) break;
    if (line.starts_with("### BEGIN")) driver.clear();
    const Strings words = split_arguments(line);
    if (words.size() == 2 && words[0] == "insmod" &&
        is_among(words[1], {"lvm", "diskfilter", "mdraid09", "mdraid1x", "btrfs", "zfs", "cryptodisk"}))
      driver = words[1];
  }
  return driver;
}

std::string why_no_trial(const BootLoader& loader, const std::string& script, const std::string& environment) {
  if (!contains(script, "save_env next_entry")) return "its grub.cfg does not heed next_entry";
  if (loader.entry_file.empty() && !contains(script, "custom.cfg")) return "its grub.cfg does not read custom.cfg";
  if (environment.size() != environment_bytes || !environment.starts_with("# GRUB Environment Block\n"))
    return cat(loader.environment, " is missing or damaged");
  const std::string driver = read_only_driver(loader, split(script, '\n'));
  return driver.empty() ? ""
                        : cat("GRUB cannot write to ", loader.environment, " through ", driver,
                              ", so it would try the entry for ever");
}

Strings command_line_of_kernel(const NodeFiles& node) { return split_arguments(node.text("/proc/cmdline")); }

}  // namespace

Strings BootLoader::words_of(const std::string& written) const {
  const std::string options = variables.contains("kernelopts") ? variables.at("kernelopts") : "$kernelopts";
  return split_arguments(replace_all(replace_all(written, "${kernelopts}", "$kernelopts"), "$kernelopts", options));
}

std::optional<std::size_t> arguments_start(std::string_view line) {
  const auto words = argument_views(line);
  if (words.empty() || !is_among(words.front(), {"options", "linux", "linux16", "linuxefi"})) return std::nullopt;
  const std::size_t first = words.front() == "options" ? 1 : 2;
  if (words.size() <= first) return std::nullopt;
  return words[first].data() - line.data();
}

Result<BootLoader> find_boot_loader(const NodeFiles& node) {
  const std::string config = TRY(find_grub_config(node));
  BootLoader loader{TRY(node.follow(config)), TRY(node.follow(path_under(folder_of(config), "grubenv")))};
  const std::string text = TRY(text_or_none(node, config));
  const Strings script = split(text, '\n');
  const std::string environment = TRY(text_or_none(node, loader.environment));
  for (const auto& line : split(environment, '\n')) {
    if (const auto equals = line.find('='); equals != std::string::npos && !line.starts_with('#'))
      loader.variables[line.substr(0, equals)] = line.substr(equals + 1);
  }
  if (std::string options = value_set_in(script, "kernelopts"); !options.empty())
    loader.variables.try_emplace("kernelopts", std::move(options));

  std::string chosen = value_set_in(script, "default");
  if (contains(chosen, "saved_entry")) chosen = loader.variables["saved_entry"];
  const auto entries = reads_entry_files(script) ? TRY(entries_in_files(node)) : entries_in_script(script);
  const auto called = [&](const std::string& name) {
    return std::ranges::find_if(entries, [&](const BootEntry& one) { return is_among(name, one.names); });
  };
  // GRUB takes the first in place of one that it does not find.
  const auto entry = called(chosen) != entries.end() ? called(chosen) : called("0");
  if (entry == entries.end()) return no_loader(config, "its default entry cannot be found");
  loader.entry = entry->lines;
  loader.entry_file = entry->file;
  for (const auto& line : loader.entry) {
    if (const auto start = arguments_start(line); start && loader.args.empty()) loader.args = trim(line.substr(*start));
  }
  if (loader.args.empty()) return no_loader(config, "its default entry has no kernel with arguments");
  loader.no_trial = why_no_trial(loader, text, environment);
  return loader;
}

Strings running_arguments(const NodeFiles& node) {
  Strings words = command_line_of_kernel(node);
  words.erase(std::ranges::find(words, trial_argument, argument_key), words.end());
  return words;
}

std::string running_trial(const NodeFiles& node) {
  const Strings words = command_line_of_kernel(node);
  const auto found = std::ranges::find(words, trial_argument, argument_key);
  return found == words.end() ? "" : found->substr(found->find('=') + 1);
}

}  // namespace nodesmith
