// Short HTTP requests for health probes, never through a proxy.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/clock.h"
#include "base/error.h"
#include "base/text.h"

namespace nodesmith {

/// All in PEM. With no `authority`, the system's are trusted.
struct Tls {
  std::string authority;
  std::string certificate;
  std::string key;
  bool skip_verify = false;
};

struct HttpRequest {
  std::string url;
  Strings headers;   ///< "Name: value"
  std::string body;  ///< With one, the request is a POST.
  Tls tls;
  std::string grpc_socket;  ///< A Unix socket to connect to, on which HTTP/2 is spoken from the start.
  Duration timeout = 5s;
};

struct HttpResponse {
  long status = 0;
  std::map<std::string, std::string> headers;  ///< Trailers too, by their names in lower case.
  std::string body;
};

/// Fails only if there is no answer, or one of over 4 MiB.
Result<HttpResponse> send_http(const HttpRequest& request);
/// That, or a stand-in for it.
using SendHttp = std::function<Result<HttpResponse>(const HttpRequest&)>;

}  // namespace nodesmith
