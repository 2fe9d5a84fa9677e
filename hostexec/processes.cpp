#include "hostexec/processes.h"

#include <cstdlib>

namespace nodesmith {
namespace {

/// A process may end at any moment, so what cannot be read counts as empty.
std::string about_process(const NodeFiles& system, pid_t pid, std::string_view file) {
  return system.entry(cat("/proc/", pid, '/', file), NodeFiles::Bytes::Read).value_or(FileState()).content;
}

}  // namespace

std::optional<Process> find_process(const NodeFiles& system, pid_t pid) {
  constexpr std::size_t parent_column = 1;
  constexpr std::size_t start_column = 19;
  const std::string stat = about_process(system, pid, "stat");
  const auto open = stat.find('(');
  const auto close = stat.rfind(") ");
  if (open == std::string::npos || close == std::string::npos) return std::nullopt;
  const Strings columns = split(stat.substr(close + 2), ' ');
  if (columns.size() <= start_column) return std::nullopt;
  return Process{pid, stat.substr(open + 1, close - open - 1),
                 static_cast<pid_t>(parse_integer(columns[parent_column]).value_or(0)),
                 parse_integer(columns[start_column]).value_or(0)};
}

std::vector<Process> all_processes(const NodeFiles& system) {
  std::vector<Process> processes;
  for (const auto& name : system.list("/proc").value_or(Strings())) {
    const auto pid = parse_integer(name);
    if (auto process = pid ? find_process(system, static_cast<pid_t>(*pid)) : std::nullopt)
      processes.push_back(*std::move(process));
  }
  return processes;
}

std::string boot_id_of(const NodeFiles& system) { return cat(trim(system.text("/proc/sys/kernel/random/boot_id"))); }

Strings command_line_of(const NodeFiles& system, pid_t pid) {
  Strings words = split(about_process(system, pid, "cmdline"), '\0');
  if (words.back().empty()) words.pop_back();
  return words;
}

std::string own_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  return value == nullptr ? "" : value;
}

std::vector<char*> argument_vector(Strings& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (auto& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::string service_of(const NodeFiles& system, pid_t pid) {
  if (about_process(system, pid, "ns/pid") != about_process(system, 1, "ns/pid")) return "";
  for (const auto& line : split(about_process(system, pid, "cgroup"), '\n')) {
    const bool systemds = line.starts_with("0::") || contains(line, ":name=systemd:");
    if (systemds && line.ends_with(".service") && !contains(line, "/user.slice/")) return name_of(line);
  }
  return "";
}

}  // namespace nodesmith
