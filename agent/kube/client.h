// Requests to a Kubernetes API server.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "agent/kube/json.h"
#include "base/clock.h"
#include "base/error.h"

namespace nodesmith {

class KubeConnection;

/// It covers the repeats of a throttled request too.
constexpr Duration kube_request_timeout = 10s;

struct ApiAddress {
  std::string server;
  std::string tls_server_name;  ///< Default: the server's host.
};

struct KubeOptions {
  std::string kubeconfig;  ///< Default: $KUBECONFIG, then the pod's service account, then ~/.kube/config.
  std::string context;     ///< Default: the current one.
  std::string server;      ///< In place of the address that those give.
  /// Another way to the same API server, asked for each time that the usual one cannot be connected to. It gets the
  /// same credentials, and so must have a certificate of the same authority. It does not count beside `server`.
  std::function<std::optional<ApiAddress>()> fallback;
};

struct KubeAnswer {
  long status = 0;
  Json body;
};

/// A `path` starts with "/api" and may have a query. A request fails with ApiNotFound (404), ApiConflict (409),
/// ApiRefused (another 4xx), or ApiServerUnreachable, after which a write may or may not have landed. One that is
/// throttled is sent again a few times, after the wait that the server asks for.
class KubeClient {
 public:
  /// Sends nothing yet. Fails with NoCluster.
  static Result<KubeClient> open(const KubeOptions& options);

  Result<Json> get(const std::string& path);
  /// Page by page, and each object once. Returns the list's resource version.
  Result<std::string> list(const std::string& path, const std::function<void(Json&&)>& take);
  Result<Json> create(const std::string& path, const Json& object);
  /// A JSON merge patch. With a `metadata.resourceVersion` in it, only that version is patched.
  Result<Json> patch(const std::string& path, const Json& patch);
  /// The same, but lists such as a Node's conditions merge by their keys. Only built-in kinds take it.
  Result<Json> patch_strategically(const std::string& path, const Json& patch);
  /// Server-side apply, by force.
  Result<Json> apply(const std::string& path, const Json& object, const std::string& manager = "nodesmith");
  /// In the background. It is no error if there is none.
  Status remove(const std::string& path);
  /// Sent once, and fails only if there is no answer. For an eviction, whose 429 is an answer and not throttling.
  Result<KubeAnswer> post_once(const std::string& path, const Json& object);

  /// The namespace of the context or the service account. Empty if it has none.
  [[nodiscard]] const std::string& own_namespace() const;

 private:
  friend class WatchCaches;
  std::shared_ptr<KubeConnection> connection_;
};

}  // namespace nodesmith
