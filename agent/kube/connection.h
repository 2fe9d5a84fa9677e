// What the client and the watch caches share: one API server's address and credentials, and single exchanges with it.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "agent/kube/client.h"
#include "agent/kube/kubeconfig.h"
#include "hostexec/curl_request.h"

namespace nodesmith {

struct KubeRequest {
  std::string method = "GET";
  std::string path;
  std::string body;
  std::string content_type = "application/json";
  std::string accept = "application/json";
};

/// A request that is ready for libcurl, and what has come of its answer. libcurl keeps its address.
struct Exchange {
  std::string place;
  std::string token;
  CurlLines headers;
  CurlLines route;
  std::string received;
  CurlRequest curl;
  bool by_fallback = false;
  bool may_go_elsewhere = false;  ///< Nothing was sent, and the next exchange tries the other address.

  /// Zero until the answer begins.
  [[nodiscard]] long status() const { return curl.number(CURLINFO_RESPONSE_CODE); }
  /// Zero unless the server asks for a wait.
  [[nodiscard]] Duration retry_after() const;
  /// What an HTTP status and the Status object that came with it mean.
  [[nodiscard]] Problem refusal(const KubeAnswer& answer) const;
};

class KubeConnection {
 public:
  static Result<std::shared_ptr<KubeConnection>> open(const KubeOptions& options);

  /// With the credentials of this moment. It has no timeout.
  Result<std::unique_ptr<Exchange>> prepare(const KubeRequest& request);
  /// Carries it out, on the connection of an earlier one if that is still open.
  Result<KubeAnswer> perform(Exchange& exchange, Moment deadline);
  /// The answer of an exchange that libcurl has ended with `code`. The failure of one that was `neglected` for a
  /// while says nothing of its address.
  Result<KubeAnswer> conclude(Exchange& exchange, CURLcode code, bool neglected = false);

  [[nodiscard]] const std::string& own_namespace() const { return access_.name_space; }

 private:
  struct Route {
    std::string server;
    std::string url;
    std::string connect_to;  ///< For CURLOPT_CONNECT_TO, where `url` has the tls-server-name in place of the host.
    std::optional<std::string> proxy;
    std::string failure;  ///< Of the last try to connect, while neither route works.
  };

  [[nodiscard]] Result<Route> route_to(const ApiAddress& address) const;
  [[nodiscard]] const Route& route() const { return on_fallback_ ? *fallback_ : usual_; }
  Problem reroute(Exchange& exchange, const std::string& cause);
  Status refresh_credentials();
  void set_transport(CURL* curl) const;

  ClusterAccess access_;
  Route usual_;
  std::function<std::optional<ApiAddress>()> find_fallback_;
  std::optional<Route> fallback_;
  bool on_fallback_ = false;
  std::string authority_;
  std::optional<KubeCredentials> credentials_;
  Owned<CURLSH, curl_share_cleanup> open_connections_{curl_share_init()};
};

/// `path` with one more parameter in its query.
std::string with_query(const std::string& path, std::string_view name, std::string_view value);

}  // namespace nodesmith
