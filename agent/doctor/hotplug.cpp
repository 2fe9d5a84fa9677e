#include "agent/doctor/hotplug.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "agent/doctor/verdicts.h"

namespace nodesmith {
namespace {

constexpr std::string_view error_text = "machine does not support hot-plugging CPUs";
constexpr int most_journal_lines = 100'000;
constexpr off_t most_syslog_bytes = 16 << 20;
/// The kubelet tries a failing container again at least every five minutes.
constexpr auto still_going_on = 1h;

/// Reads "2030-01-02T03:04:05", maybe a fraction, and "Z", "+08:00" or "+0800".
std::optional<WallTime> zoned_time(std::string_view word) {
  constexpr std::size_t through_seconds = 19;
  const auto zone = word.find_first_of("Z+-", through_seconds);
  if (zone == std::string_view::npos) return std::nullopt;
  const auto time = parse_utc(cat(word.substr(0, zone), 'Z'));
  if (!time || word[zone] == 'Z') return time;
  const std::string digits = replace_all(cat(word.substr(zone + 1)), ":", "");
  const auto offset = parse_integer(digits);
  if (!offset || digits.size() != 4) return std::nullopt;
  const std::chrono::minutes ahead((*offset / 100 * 60) + (*offset % 100));
  return word[zone] == '+' ? *time - ahead : *time + ahead;
}

/// The old syslog format has neither year nor zone, but containerd and Kata add a time of their own.
std::optional<WallTime> time_of(std::string_view line) {
  if (const auto time = zoned_time(line.substr(0, line.find(' ')))) return time;
  constexpr std::string_view field = "time=\"";
  const auto start = line.find(field);
  if (start == std::string_view::npos) return std::nullopt;
  line.remove_prefix(start + field.size());
  return zoned_time(line.substr(0, line.find('"')));
}

/// Takes the whole lines off the front of `text`.
void scan(std::string& text, bool any_program, HotplugErrors& errors) {
  const std::size_t whole = text.rfind('\n') + 1;
  for (auto at = text.find(error_text); at < whole; at = text.find(error_text, text.find('\n', at))) {
    const std::size_t start = text.rfind('\n', at) + 1;
    const std::string_view line = std::string_view(text).substr(start, text.find('\n', at) - start);
    const std::string_view head = line.substr(0, line.find(": "));
    const std::string_view program = head.substr(head.rfind(' ') + 1);
    if (!any_program && !is_among(program.substr(0, program.find('[')), {"containerd", "kubelet", "kata"})) continue;
    ++errors.count;
    errors.last = std::max(errors.last, time_of(line));
  }
  text.erase(0, whole);
}

HotplugErrors in_journal(const Node& node, const Facts& facts) {
  HotplugErrors errors{.source = "the journal"};
  std::string unread;
  // Not every journalctl has --grep. The newest come first, so that a timeout costs only the oldest.
  const Finished finished = node.run(
      {.arguments = {"journalctl", "--quiet", "--no-pager", "--all", "--boot", "--reverse", "--output=short-iso",
                     cat("--lines=", most_journal_lines), "_SYSTEMD_UNIT=" + facts.containerd_unit,
                     "_SYSTEMD_UNIT=" + facts.kubelet_unit, "+", "SYSLOG_IDENTIFIER=kata"},
       .timeout = 15s,
       .on_output = [&](std::string_view more) { scan(unread += more, true, errors); }});
  if (!finished.succeeded()) errors.unreadable = "journalctl " + finished.explanation();
  return errors;
}

Result<std::string> end_of(const NodeRoot& root, const std::string& path) {
  const Fd file = TRY(root.open_file(path, O_RDONLY));
  const off_t size = lseek(file.get(), 0, SEEK_END);
  if (lseek(file.get(), std::max<off_t>(size - most_syslog_bytes, 0), SEEK_SET) < 0) return fail_errno(path, "read it");
  return read_all(file.get(), path);
}

HotplugErrors in_syslog(const NodeRoot& root) {
  for (const std::string path : {"/var/log/syslog", "/var/log/messages"}) {
    if (!root.stat(path).value_or(FileState()).is_file()) continue;
    HotplugErrors errors{.source = path};
    auto text = end_of(root, path);
    if (text) scan(*text += '\n', false, errors);
    if (!text) errors.unreadable = text.error().message;
    return errors;
  }
  return {};
}

std::optional<WallTime> written_at(const NodeRoot& root, const std::string& path) {
  const auto outside = root.outside(path);
  struct stat status{};
  if (!outside || stat(outside->c_str(), &status) != 0) return std::nullopt;
  return std::chrono::system_clock::from_time_t(status.st_mtime);
}

}  // namespace

HotplugErrors find_hotplug_errors(const Node& node, const Facts& facts) {
  return node.live() ? in_journal(node, facts) : in_syslog(node.root);
}

std::optional<WallTime> kata_configured_at(const Node& node, const ContainerdSetup& containerd) {
  std::optional<WallTime> last;
  for (const auto& handler : containerd.handlers()) {
    const std::string named = containerd.string(config_key::handler(handler, {"options", "ConfigPath"}));
    if (!handler.starts_with("kata") || named.empty()) continue;
    const std::string config = node.root.follow(named).value_or(named);
    const std::string drop_ins = path_under(folder_of(config), "config.d");
    last = std::max(last, written_at(node.root, config));
    for (const auto& name : node.root.list(drop_ins).value_or(Strings()))
      last = std::max(last, written_at(node.root, path_under(drop_ins, name)));
  }
  return last ? last : written_at(node.root, containerd.path);
}

Check judge_hotplug(const HotplugErrors& errors, const Checks& others, std::optional<WallTime> configured,
                    WallTime time) {
  const auto check = [](Check::Verdict verdict, std::string seen, std::string remedy = "") {
    return Check{"kata", "hotplug-errors", verdict, std::move(seen), std::move(remedy)};
  };
  if (errors.count == 0 && errors.unreadable.empty())
    return check(Pass, cat(errors.source, " has no CPU hot-plug error"));
  if (errors.count == 0) {
    return check(Warn, cat(errors.source, " was not read to its end: ", errors.unreadable),
                 cat("search it for \"", error_text, '"'));
  }

  Check::Verdict worst = Pass;
  bool examined = false;
  for (const auto& other : others) {
    if (other.name != "hotplug") continue;
    examined = true;
    worst = std::max(worst, other.verdict);
  }
  const std::string seen = cat(errors.source, " has \"", error_text, "\" in ", counted(errors.count, "line"),
                               errors.last ? ", last at " + utc_text(*errors.last) : "");
  const bool outdated = errors.last && errors.last < configured;
  if (!examined || worst != Pass) {
    return check(
        outdated && !examined ? Warn : Fail, seen,
        "set kata.hotplug to StaticSizing (static_sandbox_resource_mgmt = true), which sizes a VM at its start, "
        "or to CapVcpus (default_maxvcpus = default_vcpus), which caps every sandbox; then create the pods again");
  }
  if (outdated) return check(Pass, cat(seen, ", before the config that prevents it"));
  return check(errors.last && time - *errors.last < still_going_on ? Fail : Warn,
               cat(seen, ", although the config prevents it now"),
               "delete the pods whose sandboxes are older than kata.hotplug's remedy, and look for io.katacontainers "
               "annotations that override it");
}

}  // namespace nodesmith
