#include <array>

#include "hostexec/command.h"
#include "hostexec/systemd.h"

namespace nodesmith {
namespace {

Result<std::string> systemctl(Strings arguments, Duration timeout, Reason reason, const std::string& unit) {
  const std::string verb = arguments.front();
  arguments.insert(arguments.begin(), "systemctl");
  if (!unit.empty()) arguments.insert(arguments.end(), {"--", unit});
  Finished finished = run_on_node({std::move(arguments), timeout});
  if (!finished.succeeded()) return fail(reason, unit, cat("systemctl ", verb, ' ', finished.explanation()));
  return std::move(finished.output);
}

}  // namespace

Status Systemctl::reload(Duration timeout) const {
  TRY(systemctl({"daemon-reload"}, timeout, Reason::SystemdError, ""));
  return {};
}

Status Systemctl::run(Job job, const std::string& unit, Duration timeout) const {
  constexpr std::array verbs = {"start", "stop", "restart"};
  std::ignore = systemctl({"reset-failed"}, timeout, Reason::SystemdError, unit);  // Fails for a unit that never ran.
  TRY(systemctl({verbs.at(static_cast<std::size_t>(job))}, timeout, Reason::RestartFailed, unit));
  return {};
}

Result<UnitState> Systemctl::state(const std::string& unit) const {
  const Strings query = {"show", "--property=LoadState,ActiveState,Job,ExecMainStartTimestampMonotonic"};
  UnitState state;
  for (const auto& line : split(TRY(systemctl(query, 30s, Reason::SystemdError, unit)), '\n')) {
    const std::string value = line.substr(line.find('=') + 1);
    const std::int64_t number = parse_integer(value).value_or(0);
    if (line.starts_with("LoadState=")) state.loaded = value != "not-found" && value != "masked";
    if (line.starts_with("ActiveState=")) state.active = value;
    if (line.starts_with("Job=")) state.busy = number != 0;
    if (line.starts_with("ExecMain")) state.started = Moment(std::chrono::microseconds(number));
  }
  return state;
}

}  // namespace nodesmith
