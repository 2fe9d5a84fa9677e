// One gRPC call with a fixed request does not justify the gRPC and protobuf libraries on every node.
#include "agent/engine/cri.h"

#include <map>

#include "hostexec/http.h"
#include "render/formats/yaml.h"

namespace nodesmith {
namespace {

/// A protobuf message's fields by number, each as its bytes.
using Message = std::multimap<std::uint64_t, std::string_view>;

Failure garbled() { return fail(Reason::CriUnhealthy, "", "its answer is not a CRI status"); }

Result<std::uint64_t> take_varint(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<unsigned char>(bytes.front());
    bytes.remove_prefix(1);
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return value;
  }
  return garbled();
}

Result<Message> decode(std::string_view bytes) {
  Message message;
  while (!bytes.empty()) {
    const std::uint64_t tag = TRY(take_varint(bytes));
    std::uint64_t size = 0;
    switch (tag & 7U) {
      case 0: {
        std::string_view rest = bytes;
        TRY(take_varint(rest));
        size = bytes.size() - rest.size();
        break;
      }
      case 1:
        size = 8;
        break;
      case 2:
        size = TRY(take_varint(bytes));
        break;
      case 5:
        size = 4;
        break;
      default:
        return garbled();
    }
    if (size > bytes.size()) return garbled();
    message.emplace(tag >> 3U, bytes.substr(0, size));
    bytes.remove_prefix(size);
  }
  return message;
}

std::string_view field(const Message& message, std::uint64_t number) {
  const auto found = message.find(number);
  return found == message.end() ? "" : found->second;
}

/// The second field of the entry, among the repeated field `number`, whose first field is `name`.
Result<std::string_view> named_entry(const Message& message, std::uint64_t number, std::string_view name) {
  for (auto [entry, end] = message.equal_range(number); entry != end; ++entry) {
    const Message pair = TRY(decode(entry->second));
    if (field(pair, 1) == name) return field(pair, 2);
  }
  return "";
}

}  // namespace

Result<CriStatus> parse_cri_status(std::string_view message) {
  const Message response = TRY(decode(message));
  const Message conditions = TRY(decode(field(response, 1)));
  CriStatus status{TRY(named_entry(conditions, 1, "RuntimeReady")) == "\1",
                   TRY(named_entry(conditions, 1, "NetworkReady")) == "\1"};
  // Only containerd 2 lists its handlers, but every release puts its config among the verbose information.
  const auto config = parse_first_yaml(TRY(named_entry(response, 2, "config")), "config");
  if (!config || (*config)["containerd"]["runtimes"].is_null()) return status;
  Strings& handlers = status.handlers.emplace();
  for (const auto& runtime : (*config)["containerd"]["runtimes"].items) handlers.push_back(runtime.key);
  return status;
}

Result<std::optional<CriStatus>> ask_cri(const std::string& socket) {
  constexpr std::size_t frame_header = 5;
  constexpr std::string_view verbose_request("\0\0\0\0\2\x08\1", frame_header + 2);
  for (const char* version : {"v1", "v1alpha2"}) {
    auto response = send_http({.url = cat("http://localhost/runtime.", version, ".RuntimeService/Status"),
                               .headers = {"Content-Type: application/grpc", "TE: trailers"},
                               .body = cat(verbose_request),
                               .grpc_socket = socket});
    if (!response) return fail(Reason::CriUnhealthy, "", cat("its socket does not answer: ", response.error().message));
    const std::string& code = response->headers["grpc-status"];
    if (code == "12") continue;  // Unimplemented
    if (response->body.size() >= frame_header)
      return TRY(parse_cri_status(std::string_view(response->body).substr(frame_header)));
    return fail(Reason::CriUnhealthy, "",
                cat("CRI answers with error ", code, ": ", response->headers["grpc-message"]));
  }
  return std::nullopt;
}

}  // namespace nodesmith
