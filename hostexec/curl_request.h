// What probes, downloads and the Kubernetes client share of libcurl. No layer's public header includes it.
#pragma once

#include <array>
#include <memory>
#include <string>

#include "base/error.h"
#include "base/owned.h"
#include "hostexec/http.h"
#include "hostexec/libcurl.h"

namespace nodesmith {

/// A handle that speaks only HTTP and HTTPS, and uses no signals.
class CurlRequest {
 public:
  static Result<CurlRequest> to(const std::string& url, const std::string& place);

  [[nodiscard]] CURL* get() const { return handle_.get(); }
  /// For those facts that libcurl gives as a `long`.
  [[nodiscard]] long number(CURLINFO fact) const;
  /// Why the request ended with `code`. It may quote a URL.
  [[nodiscard]] std::string cause(CURLcode code) const;

 private:
  using Text = std::array<char, CURL_ERROR_SIZE>;

  CurlRequest() = default;

  std::unique_ptr<Text> cause_ = std::make_unique<Text>();  // The handle keeps its address.
  Owned<CURL, curl_easy_cleanup> handle_{curl_easy_init()};
};

/// Leaves the option alone if `pem` is empty.
void set_pem(CURL* curl, CURLoption option, std::string pem);
void set_tls(CURL* curl, const Tls& tls);

using CurlLines = Owned<curl_slist, curl_slist_free_all>;
void add_line(CurlLines& list, const std::string& line);

}  // namespace nodesmith
