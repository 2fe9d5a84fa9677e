#include "agent/envd/port.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/owned.h"
#include "base/secrets.h"
#include "hostexec/descriptors.h"

namespace nodesmith::envd {
namespace {

/// A question may get envd's own port as its source, which lies among the ephemeral ones. SO_REUSEADDR lets envd bind
/// all the same.
Result<Fd> tcp_socket() {
  Fd opened(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  const timeval patience{.tv_usec = 200'000};  // A full backlog would block `connect`.
  if (!opened || setsockopt(opened.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      setsockopt(opened.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) != 0) {
    return fail_errno("", "open a socket");
  }
  return opened;
}

sockaddr_in address_of(in_addr_t host, std::uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(host)}};
}

}  // namespace

Status check_port_free(std::uint16_t port) {
  const Fd trial = TRY(tcp_socket());
  const sockaddr_in any = address_of(INADDR_ANY, port);
  if (bind(trial.get(), reinterpret_cast<const sockaddr*>(&any), sizeof any) == 0) return {};
  if (errno != EADDRINUSE) return fail_errno(cat("port ", port), "listen on it");
  return fail(Reason::IoError, cat("port ", port), "it is taken by another program",
              "the image may start an envd of its own; stop that, or give --port");
}

Result<Fd> ask_health(std::uint16_t port) {
  Fd question = TRY(tcp_socket());
  const sockaddr_in loopback = address_of(INADDR_LOOPBACK, port);
  if (connect(question.get(), reinterpret_cast<const sockaddr*>(&loopback), sizeof loopback) != 0) {
    return fail_errno("", "connect");
  }
  TRY(write_all(question.get(), "GET /health HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n", ""));
  return question;
}

Status read_health(const Fd& question) {
  std::array<char, 1024> block{};
  const ssize_t size = recv(question.get(), block.data(), block.size(), MSG_DONTWAIT);
  if (size <= 0) return fail(Reason::HealthCheckFailed, "", "it hangs up without an answer");
  const std::string_view answer(block.data(), static_cast<std::size_t>(size));
  const std::string line(answer.substr(0, std::min<std::size_t>(answer.find('\n'), 80)));
  if (line.starts_with("HTTP/1.0 2") || line.starts_with("HTTP/1.1 2")) return {};
  return fail(Reason::HealthCheckFailed, "", cat("it answers \"", printable(line), '"'));
}

}  // namespace nodesmith::envd
