// Four small gRPC calls do not justify the gRPC and protobuf libraries on every node.
#include "agent/engine/node/cri.h"

#include <algorithm>
#include <map>

#include "base/secrets.h"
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

/// A message whose only field, number 1, has these bytes.
std::string wrapped(std::string_view bytes) {
  std::string message = "\x0A";
  std::size_t size = bytes.size();
  for (; size >= 0x80; size >>= 7U) message += static_cast<char>(size | 0x80U);
  return cat(message, static_cast<char>(size), bytes);
}

std::string percent_decoded(std::string text) {
  for (auto at = text.find('%'); at != std::string::npos; at = text.find('%', at + 1)) {
    if (const auto byte = parse_integer(text.substr(at + 1, 2), 16)) text.replace(at, 3, 1, static_cast<char>(*byte));
  }
  return text;
}

/// The answering message. Nothing if containerd has no CRI.
Result<std::optional<std::string>> call(const std::string& socket, std::string_view method, std::string_view request,
                                        Duration timeout = 5s) {
  std::string frame(1, '\0');
  for (const unsigned shift : {24U, 16U, 8U, 0U}) frame += static_cast<char>(request.size() >> shift);
  for (const char* version : {"v1", "v1alpha2"}) {
    auto response = send_http({.url = cat("http://localhost/runtime.", version, '.', method),
                               .headers = {"Content-Type: application/grpc", "TE: trailers"},
                               .body = cat(frame, request),
                               .grpc_socket = socket,
                               .timeout = timeout});
    if (!response) return fail(Reason::CriUnhealthy, "", cat("its socket does not answer: ", response.error().message));
    const std::string& code = response->headers["grpc-status"];
    if (code == "12") continue;  // Unimplemented
    if (response->body.size() >= frame.size()) return response->body.substr(frame.size());
    return fail(Reason::CriUnhealthy, "",
                cat("CRI answers with error ", code, ": ",
                    printable(mask_secrets(percent_decoded(response->headers["grpc-message"])))));
  }
  return std::nullopt;
}

Result<std::string> call_about_image(const std::string& socket, std::string_view method, const std::string& name,
                                     Duration timeout) {
  auto answer = TRY(call(socket, cat("ImageService/", method), wrapped(wrapped(name)), timeout));
  if (!answer) return fail(Reason::CriUnhealthy, "", "containerd does not serve CRI");
  return *std::move(answer);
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

Result<std::optional<CriStatus>> ask_cri(const std::string& socket, bool with_handlers) {
  constexpr std::string_view verbose = "\x08\1";
  const auto answer = TRY(call(socket, "RuntimeService/Status", with_handlers ? verbose : ""));
  if (!answer) return std::nullopt;
  return TRY(parse_cri_status(*answer));
}

Result<std::map<std::string, Strings>> cri_pods_by_handler(const std::string& socket) {
  const std::string answer = TRY(call(socket, "RuntimeService/ListPodSandbox", "", 30s)).value_or("");
  std::map<std::string, Strings> pods;
  for (const auto& [number, bytes] : TRY(decode(answer))) {
    const Message sandbox = TRY(decode(bytes));
    // The state "ready" is 0, which is not sent.
    if (!field(sandbox, 3).empty()) continue;
    const Message metadata = TRY(decode(field(sandbox, 2)));
    pods[std::string(field(sandbox, 7))].push_back(printable(cat(field(metadata, 3), '/', field(metadata, 1))));
  }
  for (auto& [handler, names] : pods) std::ranges::sort(names);
  return pods;
}

Result<std::string> cri_image_id(const std::string& socket, const std::string& name) {
  const std::string answer = TRY(call_about_image(socket, "ImageStatus", name, 30s));
  return std::string(field(TRY(decode(field(TRY(decode(answer)), 1))), 1));
}

Status cri_pull_image(const std::string& socket, const std::string& name, Duration timeout) {
  TRY(call_about_image(socket, "PullImage", name, timeout));
  return {};
}

}  // namespace nodesmith
