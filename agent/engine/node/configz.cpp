#include "agent/engine/node/configz.h"

#include <fcntl.h>

namespace nodesmith {
namespace {

/// The kubelet's certificate is often its own, or has expired. What keeps our credentials from a user's program is that
/// all who listen on the port are root.
bool only_root_listens(const NodeRoot& root, std::int64_t port) {
  constexpr std::string_view listening = "0A";
  bool found = false;
  for (const char* table : {"/proc/1/net/tcp", "/proc/1/net/tcp6"}) {
    const Fd file = root.open_file(table, O_RDONLY).value_or(Fd());
    std::string text;
    // Listeners come first, and a busy node has megabytes of other sockets after them.
    std::ignore = read_blocks(file.get(), table, [&](std::string_view block) -> Status {
      text += block;
      return contains(block, " 01 0") ? fail(Reason::IoError, table, "enough") : Status();
    });
    for (const auto& line : split(text, '\n')) {
      const Strings columns = split(single_spaced(line), ' ');
      if (columns.size() < 9 || columns[3] != listening || parse_integer(split(columns[1], ':').back(), 16) != port)
        continue;
      if (columns[7] != "0") return false;
      found = true;
    }
  }
  return found;
}

bool serves_anyone(const KubeletSetup& kubelet) {
  const std::string& mode = kubelet.field("authorization.mode").text;
  return kubelet.is_on("authentication.anonymous.enabled").value_or(!kubelet.reads_config) &&
         (mode.empty() ? !kubelet.reads_config : mode == "AlwaysAllow");
}

}  // namespace

Result<Yaml> ask_configz(const Node& node, const KubeletSetup& kubelet, Moment started) {
  const auto silent = [](std::string_view why) { return fail(Reason::Unverified, "/configz", cat(why)); };
  if (kubelet.is_on("enableServer") == false || kubelet.is_on("enableDebuggingHandlers") == false)
    return silent("it is turned off");
  const auto credentials = node.credentials ? node.credentials() : fail(Reason::NoCluster, "", "there are none");
  if (!credentials && !serves_anyone(kubelet)) return silent("nodesmith has no credentials for it");

  const std::int64_t port = parse_integer(kubelet.field("port").text).value_or(10250);
  // It may answer on its health port first.
  while (!only_root_listens(node.root, port)) {
    if (now() > started + 15s) return silent("the kubelet does not listen on its port");
    pause_for(100ms);
  }
  std::string host = kubelet.field("address").text;
  if (is_among(host, {"", "0.0.0.0", "::"})) host = "127.0.0.1";
  const KubeCredentials own = credentials.value_or(KubeCredentials());
  HttpRequest request{.url = cat("https://", host_and_port(host, cat(port)), "/configz"),
                      .tls = {"", own.certificate, own.key, /*skip_verify=*/true}};
  if (!own.token.empty()) request.headers.push_back(cat("Authorization: Bearer ", own.token));
  const auto response = node.http(request);
  if (!response) return silent(response.error().message);
  if (response->status != 200) return silent(cat("it answers with status ", response->status));
  const Yaml answer = parse_first_yaml(response->body, "").value_or(Yaml());
  if (answer["kubeletconfig"].items.empty()) return silent("its answer is no config");
  return answer["kubeletconfig"];
}

}  // namespace nodesmith
