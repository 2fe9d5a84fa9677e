#include "hostexec/http.h"

#include "hostexec/curl_request.h"

namespace nodesmith {
namespace {

constexpr std::size_t most_answer_bytes = 4U << 20U;

std::size_t take_body(char* data, std::size_t /*one*/, std::size_t size, void* response) {
  std::string& body = static_cast<HttpResponse*>(response)->body;
  body.append(data, size);
  return body.size() > most_answer_bytes ? 0 : size;
}

std::size_t take_header(char* data, std::size_t /*one*/, std::size_t size, void* response) {
  const std::string_view line(data, size);
  if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    static_cast<HttpResponse*>(response)->headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return size;
}

}  // namespace

Result<HttpResponse> send_http(const HttpRequest& request) {
  CurlLines headers;
  for (const auto& header : request.headers) add_line(headers, header);
  HttpResponse response;

  const CurlRequest handle = TRY(CurlRequest::to(request.url, request.url));
  CURL* curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &response);
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, take_header);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &response);
  set_tls(curl, request.tls);
  if (!request.body.empty()) {
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request.body.data());
  }
  if (!request.grpc_socket.empty()) {
    curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, request.grpc_socket.c_str());
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE));
  }

  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return fail(Reason::IoError, request.url, handle.cause(code));
  }
  response.status = handle.number(CURLINFO_RESPONSE_CODE);
  return response;
}

}  // namespace nodesmith
