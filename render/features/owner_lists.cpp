#include "render/features/owner_lists.h"

#include "base/node_files.h"
#include "render/features/resources.h"

namespace nodesmith {
namespace {

/// It must sort after 99-sysctl.conf, which is /etc/sysctl.conf.
constexpr std::string_view sysctl_list_prefix = "zz-nodesmith-";

}  // namespace

std::string sysctl_list_of(const std::string& owner) {
  return cat("/etc/sysctl.d/", sysctl_list_prefix, name_of(owner), ".conf");
}

bool is_sysctl_list(const std::string& path) { return name_of(path).starts_with(sysctl_list_prefix); }

/// Of several lines for one path, systemd-tmpfiles takes the first by its file's name.
std::string sysfs_list_of(const std::string& owner) {
  return cat("/etc/tmpfiles.d/00-nodesmith-", name_of(owner), ".conf");
}

std::string module_list_of(const std::string& owner) {
  return cat("/etc/modules-load.d/nodesmith-", name_of(owner), ".conf");
}

std::optional<OwnerList> OwnerList::in_file(const std::string& path, const std::string& owner) {
  // By name, since a link may lead the folder elsewhere.
  const std::string name = name_of(path);
  if (name == name_of(sysctl_list_of(owner))) return OwnerList(Kind::Sysctls, path);
  if (name == name_of(sysfs_list_of(owner))) return OwnerList(Kind::Sysfs, path);
  if (name == name_of(module_list_of(owner))) return OwnerList(Kind::Modules, path);
  if (name.starts_with(variables_prefix) && name.ends_with(".env")) return OwnerList(Kind::Variables, path);
  return std::nullopt;
}

Strings OwnerList::lines_of(const std::string& text) const {
  Strings lines;
  for (const auto& line : split(text.ends_with('\n') ? text.substr(0, text.size() - 1) : text, '\n')) {
    const bool in_quotes = kind_ == Kind::Variables && !lines.empty() && !subjects_of(lines.back()).empty() &&
                           (!lines.back().ends_with('"') || lines.back().ends_with("=\""));
    if (in_quotes) {
      lines.back() += '\n' + line;
    } else {
      lines.push_back(line);
    }
  }
  return lines;
}

Strings OwnerList::subjects_of(const std::string& line) const {
  if (trim(line).empty() || line.starts_with('#')) return {};
  const std::string name(trim(line.substr(0, line.find('='))));
  if (kind_ == Kind::Sysfs) return {"sysfs " + split(line + ' ', ' ').at(1)};
  if (kind_ == Kind::Modules) return {"module " + module_with_underscores(name)};
  if (kind_ == Kind::Variables) return {cat("variable ", name, " in ", folder_of(path_))};
  if (contains(line, "=")) return {"sysctl " + name};
  Strings hosts = split(single_spaced(line), ' ');
  // A name may have an address of each family.
  const char* family = contains(hosts.front(), ":") ? "IPv6 host " : "IPv4 host ";
  hosts.erase(hosts.begin());
  for (auto& host : hosts) host = family + lower(host);
  return hosts;
}

OwnerList::Subjects OwnerList::subjects_in(const std::string& text) const {
  Subjects subjects;
  for (const auto& line : lines_of(text)) {
    for (const auto& subject : subjects_of(line)) subjects.insert(subject);
  }
  return subjects;
}

std::string OwnerList::without(const std::string& text, const Subjects& subjects) const {
  std::string rest;
  for (const auto& line : lines_of(text)) {
    const Strings own = subjects_of(line);
    const Strings words = split(single_spaced(line), ' ');
    Strings staying;
    for (std::size_t index = 0; index < own.size(); ++index) {
      if (!subjects.contains(own[index])) staying.push_back(words[words.size() - own.size() + index]);
    }
    if (staying.size() == own.size()) {
      rest += line + '\n';
    } else if (!staying.empty()) {
      rest += cat(words.front(), ' ', join(staying, " "), '\n');
    }
  }
  const Subjects staying = subjects_in(rest);
  if (staying == subjects_in(text)) return text;
  return staying.empty() ? "" : rest;
}

std::string OwnerList::companion() const {
  return kind_ == Kind::Variables ? path_.substr(0, path_.rfind('.')) + ".conf" : "";
}

}  // namespace nodesmith
