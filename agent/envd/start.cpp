#include "agent/envd/start.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstddef>

#include "agent/envd/account.h"
#include "agent/envd/folder.h"
#include "agent/envd/port.h"
#include "agent/envd/supervisor.h"
#include "base/places.h"

namespace nodesmith::envd {
namespace {

/// An abstract socket is the lock as well. Like the port, it belongs to the network namespace. It needs no writable
/// folder, and goes with the process that holds it.
class SupervisorAddress {
 public:
  explicit SupervisorAddress(std::uint16_t port) {
    const std::string name = cat('\0', launcher_name, '/', port);
    size_ = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + name.copy(address_.sun_path, name.size()));
  }

  /// Not valid if another process has it.
  Result<Fd> claim() const {
    Fd listener = TRY(unix_socket());
    if (bind(listener.get(), address(), size_) == 0 && listen(listener.get(), SOMAXCONN) == 0) return listener;
    if (errno == EADDRINUSE) return Fd();
    return fail_errno("", "open the supervisor's socket");
  }

  /// Not valid if no one listens just now.
  Result<Fd> call() const {
    Fd line = TRY(unix_socket());
    if (connect(line.get(), address(), size_) == 0) return line;
    if (errno == ECONNREFUSED || errno == EAGAIN) return Fd();
    return fail_errno("", "reach envd's supervisor");
  }

 private:
  static Result<Fd> unix_socket() {
    Fd opened(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!opened) return fail_errno("", "open a socket");
    return opened;
  }

  [[nodiscard]] const sockaddr* address() const { return reinterpret_cast<const sockaddr*>(&address_); }

  sockaddr_un address_{.sun_family = AF_UNIX};
  socklen_t size_;
};

/// A sidecar may still be fetching it.
Status await_envd(const std::string& folder, Moment deadline) {
  TRY(check_not_noexec(folder));
  const std::string path = path_under(folder, envd_name);
  while (access(path.c_str(), F_OK) != 0 && errno == ENOENT && now() < deadline) {
    TRY(check_sidecar(folder));
    pause_for(5ms);
  }
  return check_program(folder, envd_name);
}

/// Yields the line to the new supervisor.
Result<Fd> start_supervisor(const Options& options, const SupervisorAddress& address, Fd listener, ContainerLog& log,
                            Moment deadline) {
  Fd line = TRY(address.call());
  const NodeRoot root = TRY(NodeRoot::open(options.root));
  if (root.exists(places::ledger)) {
    return fail(Reason::IoError, places::ledger, "this is a node, and envd would give root on it to whoever connects",
                "run this in a sandbox");
  }
  Fd port = TRY(reserve_port(options.port));
  TRY(await_envd(options.folder, deadline));
  TokenRecord record = TRY(TokenRecord::open(options, root));
  if (const Status account = ensure_account(root); !account) report(log, "warning: " + account.error().text());
  TRY(detach_supervisor(options, {std::move(listener), std::move(port), std::move(record)}, log));
  return line;
}

/// Containers of one pod share their ports, but an envd serves only the container that it runs in.
Status check_same_container(const Fd& line, std::uint16_t port) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(line.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid != 0) return {};
  return fail(Reason::IoError, cat("port ", port), "it is taken by the envd of another container", "give --port");
}

bool readable_by(const Fd& line, Moment deadline) {
  pollfd watched{line.get(), POLLIN};
  return poll(&watched, 1, static_cast<int>(time_until(deadline).count())) > 0;
}

/// Empty if the other side has gone without a word.
std::string answer_on(const Fd& line, Moment deadline) {
  if (!readable_by(line, deadline)) {
    shutdown(line.get(), SHUT_WR);
    if (!readable_by(line, now() + 1s)) return "the call that starts it, or its supervisor, does not answer";
  }
  std::string answer(8192, '\0');
  const ssize_t size = recv(line.get(), answer.data(), answer.size(), 0);
  answer.resize(size < 0 ? 0 : static_cast<std::size_t>(size));
  return answer;
}

}  // namespace

void report(ContainerLog& log, std::string_view remark) {
  std::ignore = write_all(STDERR_FILENO, cat(launcher_name, ": ", remark, '\n'), "");
  if (!log.is_also(STDERR_FILENO)) log.say(remark);
}

Status start_envd(const Options& options, ContainerLog& log) {
  const Moment deadline = now() + options.timeout;
  const SupervisorAddress address(options.port);
  std::string answer;
  // Another call may fail or be killed before it has a supervisor. This one then takes its place.
  for (bool last = false; answer.empty() && !last;) {
    last = now() >= deadline;
    Fd listener = TRY(address.claim());
    const bool first = static_cast<bool>(listener);
    const Fd line =
        TRY(first ? start_supervisor(options, address, std::move(listener), log, deadline) : address.call());
    if (line && !first) TRY(check_same_container(line, options.port));
    if (line) answer = answer_on(line, deadline);
    if (answer.empty()) pause_for(first ? 100ms : 2ms);
  }
  if (answer == healthy_answer) return {};
  const std::string after = now() >= deadline ? cat(" after ", duration_text(options.timeout)) : "";
  return fail(Reason::HealthCheckFailed, "",
              cat("envd is not healthy on port ", options.port, after, ": ",
                  answer.empty() ? "its supervisor does not stay up" : answer));
}

}  // namespace nodesmith::envd
