#include <array>
#include <cstring>
#include <map>
#include <vector>

#include "base/owned.h"
#include "hostexec/libsystemd.h"
#include "hostexec/processes.h"
#include "hostexec/systemd.h"

namespace nodesmith {
namespace {

constexpr const char* service = "org.freedesktop.systemd1";
constexpr const char* manager_path = "/org/freedesktop/systemd1";
constexpr const char* manager = "org.freedesktop.systemd1.Manager";
constexpr const char* unit_interface = "org.freedesktop.systemd1.Unit";

using Message = Owned<sd_bus_message, sd_bus_message_unref>;

std::uint64_t microseconds(Duration duration) { return std::chrono::microseconds(duration).count(); }

/// One conversation about one unit, which must end by a deadline.
class Connection {
 public:
  Connection(std::string unit, Duration timeout)
      : unit_(std::move(unit)), timeout_(timeout), deadline_(now() + timeout) {}

  Status open(const std::string& socket) {
    sd_bus* bus = nullptr;
    TRY(check(sd_bus_new(&bus)));
    bus_.reset(bus);
    TRY(check(sd_bus_set_address(bus, cat("unix:path=", socket).c_str())));
    return check(sd_bus_start(bus));
  }

  Status check(int code) const {
    if (code >= 0) return {};
    return fail(Reason::SystemdError, unit_, cat("cannot talk to systemd: ", std::strerror(-code)));
  }

  template <class... Arguments>
  Result<Message> request(const std::string& path, const char* interface, const char* method, const char* types,
                          Arguments... arguments) {
    sd_bus_message* made = nullptr;
    TRY(check(sd_bus_message_new_method_call(bus_.get(), &made, service, path.c_str(), interface, method)));
    Message message(made);
    TRY(check(sd_bus_message_append(made, types, arguments...)));
    return message;
  }

  Result<Message> send(const Message& message, Reason if_refused = Reason::SystemdError) {
    sd_bus_error error{};
    const Owned<sd_bus_error, sd_bus_error_free> owner(&error);
    sd_bus_message* reply = nullptr;
    if (sd_bus_call(bus_.get(), message.get(), microseconds(time_until(deadline_)) + 1, &error, &reply) >= 0)
      return Message(reply);
    return fail(if_refused, unit_, cat("systemd: ", error.message == nullptr ? "no answer" : error.message));
  }

  template <class... Arguments>
  Result<Message> ask_manager(const char* method, const char* types, Arguments... arguments) {
    return send(TRY(request(manager_path, manager, method, types, arguments...)));
  }

  /// Gives the path of the unit's object.
  Result<std::string> load_unit() {
    const Message found = TRY(ask_manager("LoadUnit", "s", unit_.c_str()));
    const char* path = "";
    TRY(check(sd_bus_message_read(found.get(), "o", &path)));
    return std::string(path);
  }

  template <class... Values>
  Result<Message> read_property(const std::string& path, const char* interface, const char* name, const char* type,
                                Values*... values) {
    Message reply = TRY(send(TRY(request(path, "org.freedesktop.DBus.Properties", "Get", "ss", interface, name))));
    TRY(check(sd_bus_message_read(reply.get(), "v", type, values...)));
    return reply;
  }

  Result<std::string> unit_text(const std::string& path, const char* name) {
    const char* text = "";
    const Message holder = TRY(read_property(path, unit_interface, name, "s", &text));
    return std::string(text);
  }

  /// Sends a request that queues a job, and waits for that job.
  Status finish_job(const Message& message, std::string_view verb) {
    TRY(check(
        sd_bus_match_signal(bus_.get(), nullptr, nullptr, manager_path, manager, "JobRemoved", on_job_removed, this)));
    TRY(ask_manager("Subscribe", ""));
    const Message reply = TRY(send(message, Reason::RestartFailed));
    const char* job = "";
    TRY(check(sd_bus_message_read(reply.get(), "o", &job)));
    while (!results_.contains(job)) {
      if (now() >= deadline_)
        return fail(Reason::RestartFailed, unit_, cat("it did not ", verb, " within ", duration_text(timeout_)));
      const int processed = sd_bus_process(bus_.get(), nullptr);
      TRY(check(processed));
      if (processed == 0) sd_bus_wait(bus_.get(), microseconds(time_until(deadline_)));
    }
    const std::string& result = results_.at(job);
    if (result == "done") return {};
    return fail(Reason::RestartFailed, unit_, cat("it did not ", verb, ": systemd's job ended as \"", result, '"'));
  }

 private:
  static int on_job_removed(sd_bus_message* signal, void* self, sd_bus_error* /*error*/) {
    const char* job = nullptr;
    const char* result = nullptr;
    if (sd_bus_message_read(signal, "uoss", nullptr, &job, nullptr, &result) > 0)
      static_cast<Connection*>(self)->results_[job] = result;
    return 0;
  }

  std::string unit_;
  Duration timeout_;
  Moment deadline_;
  std::map<std::string, std::string> results_;
  Owned<sd_bus, sd_bus_close_unref> bus_;
};

Status append_command(const Connection& connection, sd_bus_message* message, Strings command) {
  std::vector<char*> arguments = argument_vector(command);
  TRY(connection.check(sd_bus_message_open_container(message, 'r', "sv")));
  TRY(connection.check(sd_bus_message_append(message, "s", "ExecStart")));
  TRY(connection.check(sd_bus_message_open_container(message, 'v', "a(sasb)")));
  TRY(connection.check(sd_bus_message_open_container(message, 'a', "(sasb)")));
  TRY(connection.check(sd_bus_message_open_container(message, 'r', "sasb")));
  TRY(connection.check(sd_bus_message_append(message, "s", arguments.front())));
  TRY(connection.check(sd_bus_message_append_strv(message, arguments.data())));
  TRY(connection.check(sd_bus_message_append(message, "b", 0)));
  for (int depth = 0; depth < 4; ++depth) TRY(connection.check(sd_bus_message_close_container(message)));
  return {};
}

template <class Value>
Result<Value> read_basic(const Connection& connection, sd_bus_message* message, char type) {
  Value value{};
  TRY(connection.check(sd_bus_message_read_basic(message, type, static_cast<void*>(&value))));
  return value;
}

/// Empty for a type that no setting has.
Result<std::string> read_as_text(const Connection& connection, sd_bus_message* message, char type) {
  if (type == 's') return std::string(TRY(read_basic<const char*>(connection, message, type)));
  if (type == 'b') return std::string(TRY(read_basic<int>(connection, message, type)) != 0 ? "yes" : "no");
  if (type == 'i') return cat(TRY(read_basic<std::int32_t>(connection, message, type)));
  if (type == 'u') return cat(TRY(read_basic<std::uint32_t>(connection, message, type)));
  if (type == 't') return cat(TRY(read_basic<std::uint64_t>(connection, message, type)));
  TRY(connection.check(sd_bus_message_skip(message, nullptr)));
  return std::string();
}

/// Reads what is left of the container that `message` is in, and leaves it.
Status flatten(const Connection& connection, sd_bus_message* message, Strings& into) {
  char type = 0;
  const char* contents = nullptr;
  while (sd_bus_message_peek_type(message, &type, &contents) > 0) {
    if (contents == nullptr) {
      into.push_back(TRY(read_as_text(connection, message, type)));
      continue;
    }
    TRY(connection.check(sd_bus_message_enter_container(message, type, contents)));
    TRY(flatten(connection, message, into));
  }
  return connection.check(sd_bus_message_exit_container(message));
}

}  // namespace

Result<UnitProperties> SystemdBus::properties(const std::string& unit) const {
  Connection connection(unit, 30s);
  TRY(connection.open(socket_));
  const std::string path = TRY(connection.load_unit());
  const Message all =
      TRY(connection.send(TRY(connection.request(path, "org.freedesktop.DBus.Properties", "GetAll", "s", ""))));
  TRY(connection.check(sd_bus_message_enter_container(all.get(), 'a', "{sv}")));
  UnitProperties properties;
  while (sd_bus_message_enter_container(all.get(), 'e', "sv") > 0) {
    const std::string name = TRY(read_as_text(connection, all.get(), 's'));
    TRY(flatten(connection, all.get(), properties[name]));
  }
  return properties;
}

Status SystemdBus::reload(Duration timeout) const {
  Connection connection("", timeout);
  TRY(connection.open(socket_));
  TRY(connection.ask_manager("Reload", ""));
  return {};
}

Status SystemdBus::run(Job job, const std::string& unit, Duration timeout) const {
  constexpr std::array<std::pair<const char*, const char*>, 3> jobs = {
      {{"StartUnit", "start"}, {"StopUnit", "stop"}, {"RestartUnit", "start"}}};
  const auto [method, verb] = jobs.at(static_cast<std::size_t>(job));
  Connection connection(unit, timeout);
  TRY(connection.open(socket_));
  std::ignore = connection.ask_manager("ResetFailedUnit", "s", unit.c_str());  // Fails for a unit that never ran.
  return connection.finish_job(TRY(connection.request(manager_path, manager, method, "ss", unit.c_str(), "replace")),
                               verb);
}

Result<UnitState> SystemdBus::state(const std::string& unit) const {
  Connection connection(unit, 30s);
  TRY(connection.open(socket_));
  const std::string path = TRY(connection.load_unit());

  // The job comes first: a unit that has none is not about to change under the questions that follow.
  std::uint32_t job = 0;
  const char* job_path = nullptr;
  TRY(connection.read_property(path, unit_interface, "Job", "(uo)", &job, &job_path));
  UnitState state{.loaded = !is_among(TRY(connection.unit_text(path, "LoadState")), {"not-found", "masked"}),
                  .busy = job != 0};
  state.active = TRY(connection.unit_text(path, "ActiveState"));
  std::uint64_t started = 0;
  if (unit.ends_with(".service")) {
    TRY(connection.read_property(path, "org.freedesktop.systemd1.Service", "ExecMainStartTimestampMonotonic", "t",
                                 &started));
  }
  state.started = Moment(std::chrono::microseconds(started));
  return state;
}

Status SystemdBus::start_transient(const std::string& unit, const std::string& description, const Strings& command,
                                   Duration timeout) const {
  constexpr int never_the_oom_victim = -1000;
  Connection connection(unit, timeout);
  TRY(connection.open(socket_));
  const Message message =
      TRY(connection.request(manager_path, manager, "StartTransientUnit", "ss", unit.c_str(), "fail"));
  TRY(connection.check(sd_bus_message_open_container(message.get(), 'a', "(sv)")));
  const auto set = [&](const char* name, const char* type, auto value) {
    return connection.check(sd_bus_message_append(message.get(), "(sv)", name, type, value));
  };
  TRY(set("Description", "s", description.c_str()));
  TRY(set("DefaultDependencies", "b", 0));
  TRY(set("SyslogIdentifier", "s", "nodesmith"));
  TRY(set("Restart", "s", "on-failure"));
  TRY(set("RestartUSec", "t", microseconds(5s)));
  TRY(set("OOMScoreAdjust", "i", never_the_oom_victim));
  TRY(append_command(connection, message.get(), command));
  TRY(connection.check(sd_bus_message_close_container(message.get())));
  TRY(connection.check(sd_bus_message_append(message.get(), "a(sa(sv))", 0)));
  return connection.finish_job(message, "start");
}

}  // namespace nodesmith
