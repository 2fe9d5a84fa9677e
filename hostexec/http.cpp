#include "hostexec/http.h"

#include <curl/curl.h>

#include <array>

#include "base/owned.h"

namespace nodesmith {
namespace {

constexpr std::size_t most_bytes = 4U << 20U;

std::size_t take_body(char* data, std::size_t /*one*/, std::size_t size, void* response) {
  std::string& body = static_cast<HttpResponse*>(response)->body;
  body.append(data, size);
  return body.size() > most_bytes ? 0 : size;
}

std::size_t take_header(char* data, std::size_t /*one*/, std::size_t size, void* response) {
  const std::string_view line(data, size);
  if (const auto colon = line.find(':'); colon != std::string_view::npos) {
    static_cast<HttpResponse*>(response)->headers[lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
  }
  return size;
}

void set_tls(CURL* curl, Tls tls) {
  for (const auto& [option, pem] : {std::pair{CURLOPT_CAINFO_BLOB, &tls.authority},
                                    {CURLOPT_SSLCERT_BLOB, &tls.certificate},
                                    {CURLOPT_SSLKEY_BLOB, &tls.key}}) {
    curl_blob blob{pem->data(), pem->size(), CURL_BLOB_COPY};
    if (!pem->empty()) curl_easy_setopt(curl, option, &blob);
  }
  if (!tls.skip_verify) return;
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
}

}  // namespace

Result<HttpResponse> send_http(const HttpRequest& request) {
  Owned<curl_slist, curl_slist_free_all> headers;
  for (const auto& header : request.headers) headers.reset(curl_slist_append(headers.release(), header.c_str()));
  HttpResponse response;
  std::array<char, CURL_ERROR_SIZE> cause{};

  const Owned<CURL, curl_easy_cleanup> handle(curl_easy_init());
  CURL* curl = handle.get();
  if (curl == nullptr) return fail(Reason::IoError, request.url, "cannot start libcurl");
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_PROXY, "");
  curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, static_cast<long>(request.timeout.count()));
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause.data());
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
    // libcurl's longer text has timings in it, which would make each report of one fault a new one.
    const bool plain = cause.front() == '\0' || code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT;
    return fail(Reason::IoError, request.url, plain ? curl_easy_strerror(code) : cause.data());
  }
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &response.status);
  return response;
}

}  // namespace nodesmith
