#include "agent/guard/deadline.h"

#include "base/places.h"
#include "hostexec/durable.h"
#include "hostexec/processes.h"

namespace nodesmith {
namespace {

/// For what follows a step that ran out of time: ending its command, and reading the journal for the report.
constexpr Duration slack = 20s;

}  // namespace

Status extend_deadline(const NodeRoot& root, const std::string& change, const std::string& step, Duration timeout,
                       const std::string& unit) {
  const auto self = find_process(root, getpid());
  if (!self) return fail(Reason::NotANode, "/proc", "this process is not among the node's");
  const auto due = std::chrono::duration_cast<Duration>((now() + timeout + slack).time_since_epoch());
  TRY(make_folders(root, places::run_folder, 0700));
  const Strings lines = {change, cat(self->pid), cat(self->started), cat(due.count()), step, unit, ""};
  return replace_file(root, places::deadline, FileState::file(join(lines, "\n"), 0600));
}

std::optional<Deadline> read_deadline(const NodeFiles& node) {
  const Strings lines = split(node.text(places::deadline), '\n');
  if (lines.size() < 6) return std::nullopt;
  const auto number = [&](std::size_t line) { return parse_integer(lines[line]).value_or(0); };
  return Deadline{lines[0], static_cast<pid_t>(number(1)), number(2), Moment(Duration(number(3))), lines[4], lines[5]};
}

}  // namespace nodesmith
