// Stands in for envd in tests. It takes envd's flags, answers GET /health, and runs nothing.
//
// STANDIN_MODE: "sick" never listens, "crash" exits at once, "unwell" answers with 503, and "mute" never answers.
// STANDIN_DELAY_MS passes before it listens. STANDIN_LOOPBACK keeps it off the other addresses.
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstdlib>

#include "base/clock.h"
#include "base/owned.h"
#include "hostexec/descriptors.h"

namespace nodesmith {
namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

void say(const std::string& line) { std::ignore = write_all(STDOUT_FILENO, cat("stand-in: ", line, '\n'), ""); }

Result<std::uint16_t> port_from(const Strings& words) {
  std::optional<std::int64_t> port = 49983;
  for (auto word = words.begin(); word != words.end(); ++word) {
    Strings parts = split(word->substr(word->starts_with("--") ? 1 : 0), '=');
    if (is_among(parts[0], {"-isnotfc", "-verbose", "-no-cgroups"})) continue;
    if (!is_among(parts[0], {"-port", "-cmd", "-cgroup-root"})) return fail(Reason::Usage, *word, "no such flag");
    if (parts.size() == 1 && word + 1 != words.end()) parts.push_back(*++word);
    if (parts[0] == "-port") port = parse_integer(parts.back());
  }
  if (!port) return fail(Reason::Usage, "-port", "it needs a number");
  return static_cast<std::uint16_t>(*port);
}

Result<Fd> listen_on(std::uint16_t port) {
  Fd listener(socket(AF_INET, SOCK_STREAM, 0));
  const int on = 1;
  const in_addr_t host = variable("STANDIN_LOOPBACK").empty() ? INADDR_ANY : INADDR_LOOPBACK;
  const sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(host)}};
  if (setsockopt(listener.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(listener.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      listen(listener.get(), SOMAXCONN) != 0) {
    return fail_errno(cat("port ", port), "listen");
  }
  return listener;
}

void answer(const Fd& client, bool well) {
  const timeval patience{.tv_sec = 5};
  setsockopt(client.get(), SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  std::string request;
  for (std::array<char, 4096> block{}; !contains(request, "\r\n\r\n");) {
    const ssize_t size = recv(client.get(), block.data(), block.size(), 0);
    if (size <= 0) return;
    request.append(block.data(), static_cast<std::size_t>(size));
  }
  std::string status = well ? "204 No Content" : "503 Service Unavailable";
  if (!request.starts_with("GET /health ")) {
    say(cat("unexpected ", request.substr(0, request.find('\r'))));
    status = "404 Not Found";
  }
  const std::string response = cat("HTTP/1.1 ", status, "\r\nConnection: close\r\n\r\n");
  send(client.get(), response.data(), response.size(), MSG_NOSIGNAL);
}

Status serve(const Strings& words) {
  const std::uint16_t port = TRY(port_from(words));
  const std::string mode = variable("STANDIN_MODE");
  if (mode == "crash") return fail(Reason::Usage, "", "crashing");
  if (mode == "sick") {
    say("cannot start");
    while (true) pause();
  }
  pause_for(Duration(parse_integer(variable("STANDIN_DELAY_MS")).value_or(0)));
  const Fd listener = TRY(listen_on(port));
  say(cat("listening on port ", port));
  while (mode == "mute") pause();
  while (true) answer(Fd(accept(listener.get(), nullptr, nullptr)), mode != "unwell");
}

}  // namespace
}  // namespace nodesmith

int main(int count, char** words) {
  nodesmith::say(nodesmith::serve({words + 1, words + count}).error().text());
  return 2;
}
