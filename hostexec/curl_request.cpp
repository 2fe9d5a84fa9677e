#include "hostexec/curl_request.h"

namespace nodesmith {

Result<CurlRequest> CurlRequest::to(const std::string& url, const std::string& place) {
  CurlRequest request;
  CURL* curl = request.get();
  if (curl == nullptr) return fail(Reason::IoError, place, "cannot start libcurl");
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");  // It binds redirects too.
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, request.cause_->data());
  return request;
}

long CurlRequest::number(CURLINFO fact) const {
  long value = 0;
  curl_easy_getinfo(get(), fact, &value);
  return value;
}

std::string CurlRequest::cause(CURLcode code) const {
  // libcurl's longer text has timings in it, which would make each report of one fault a new one.
  const bool plain = cause_->front() == '\0' || code == CURLE_COULDNT_CONNECT || code == CURLE_OPERATION_TIMEDOUT;
  return plain ? curl_easy_strerror(code) : cause_->data();
}

void set_pem(CURL* curl, CURLoption option, std::string pem) {
  curl_blob blob{pem.data(), pem.size(), CURL_BLOB_COPY};
  if (!pem.empty()) curl_easy_setopt(curl, option, &blob);
}

void set_tls(CURL* curl, const Tls& tls) {
  set_pem(curl, CURLOPT_CAINFO_BLOB, tls.authority);
  set_pem(curl, CURLOPT_SSLCERT_BLOB, tls.certificate);
  set_pem(curl, CURLOPT_SSLKEY_BLOB, tls.key);
  if (!tls.skip_verify) return;
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
  curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
}

void add_line(CurlLines& list, const std::string& line) { list.reset(curl_slist_append(list.release(), line.c_str())); }

}  // namespace nodesmith
