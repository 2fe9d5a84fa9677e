#include "agent/kube/connection.h"

#include <fcntl.h>

#include <algorithm>

#include "agent/kube/discovery.h"
#include "base/secrets.h"

namespace nodesmith {
namespace {

/// A page of the largest objects fits.
constexpr std::size_t most_bytes = 128U << 20U;
constexpr std::size_t longest_message = 2000;
/// Packets to a service address that nothing serves mostly vanish. This leaves a request the time to try the fallback.
constexpr Duration time_to_connect = 4s;

std::size_t take_body(char* data, std::size_t /*one*/, std::size_t size, void* received) {
  return static_cast<std::string*>(received)->append(data, size).size() > most_bytes ? 0 : size;
}

int close_on_exec(void* /*unused*/, curl_socket_t socket, curlsocktype /*purpose*/) {
  return fcntl(socket, F_SETFD, FD_CLOEXEC) == 0 ? CURL_SOCKOPT_OK : CURL_SOCKOPT_ERROR;
}

std::string url_part(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  const Owned<char, curl_free> owner(text);
  return text == nullptr ? "" : text;
}

bool is_loopback(const std::string& host) {
  const bool numeric = host.find_first_not_of("0123456789.") == std::string::npos;
  return host == "localhost" || host == "[::1]" || (numeric && host.starts_with("127."));
}

Reason reason_for(long status) {
  if (status == 404) return Reason::ApiNotFound;
  if (status == 409) return Reason::ApiConflict;
  return status / 100 == 4 ? Reason::ApiRefused : Reason::ApiServerUnreachable;
}

}  // namespace

Duration Exchange::retry_after() const {
  curl_off_t seconds = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RETRY_AFTER, &seconds);
  return std::chrono::seconds(std::clamp<curl_off_t>(seconds, 0, 300));
}

Problem Exchange::refusal(const KubeAnswer& answer) const {
  std::string message = text_at(answer.body, {"message"});
  if (!token.empty()) message = replace_all(std::move(message), token, secret_mask);
  message = printable(single_spaced(mask_secrets(message)).substr(0, longest_message));
  if (message.empty()) message = cat("the API server answers with status ", answer.status);
  return {reason_for(answer.status), place, message};
}

Result<std::shared_ptr<KubeConnection>> KubeConnection::open(const KubeOptions& options) {
  auto connection = std::make_shared<KubeConnection>();
  connection->access_ = TRY(find_cluster(options));
  connection->authority_ = TRY(connection->access_.authority.load(this_host()));
  const ClusterAccess& access = connection->access_;
  connection->usual_ = TRY(connection->route_to({access.server, access.tls_server_name}));
  if (options.server.empty() && !access.skip_verify && !connection->authority_.empty())
    connection->find_fallback_ = options.fallback;
  if (!connection->access_.plugin) TRY(connection->refresh_credentials());
  curl_share_setopt(connection->open_connections_.get(), CURLSHOPT_SHARE, CURL_LOCK_DATA_CONNECT);
  return connection;
}

Result<KubeConnection::Route> KubeConnection::route_to(const ApiAddress& address) const {
  Route route{.server = printable(mask_secrets(address.server)), .proxy = access_.proxy};
  const Owned<CURLU, curl_url_cleanup> url(curl_url());
  if (curl_url_set(url.get(), CURLUPART_URL, address.server.c_str(), 0) != CURLUE_OK)
    return fail(Reason::NoCluster, access_.source, "the server's address is not a URL");
  const std::string host = url_part(url.get(), CURLUPART_HOST);
  if (!route.proxy && is_loopback(host)) route.proxy = "";  // As kubectl has it.
  if (!address.tls_server_name.empty()) {
    // libcurl verifies the name in the URL, but can be told to connect elsewhere.
    route.connect_to = cat("::", host, ':', url_part(url.get(), CURLUPART_PORT, CURLU_DEFAULT_PORT));
    if (curl_url_set(url.get(), CURLUPART_HOST, address.tls_server_name.c_str(), 0) != CURLUE_OK)
      return fail(Reason::NoCluster, access_.source, "tls-server-name is not a host name");
  }
  route.url = url_part(url.get(), CURLUPART_URL);
  if (route.url.ends_with('/')) route.url.pop_back();
  return route;
}

/// Goes over to the route that `exchange` did not take. The problem is the same whichever of the two has failed last,
/// so that an outage is told once.
Problem KubeConnection::reroute(Exchange& exchange, const std::string& cause) {
  (exchange.by_fallback ? *fallback_ : usual_).failure = cause;
  const auto found = exchange.by_fallback ? std::nullopt : find_fallback_();
  if (found && found->server.starts_with("https://")) {
    auto fresh = route_to(*found);
    if (fresh && fallback_ && fallback_->server == fresh->server) fresh->failure = fallback_->failure;
    if (fresh && fresh->server != usual_.server) fallback_ = *std::move(fresh);
  }
  exchange.may_go_elsewhere = fallback_.has_value();
  on_fallback_ = fallback_ && !exchange.by_fallback;
  if (!fallback_ || fallback_->failure.empty()) return {Reason::ApiServerUnreachable, usual_.server, cause};
  if (usual_.failure.empty()) return {Reason::ApiServerUnreachable, fallback_->server, cause};
  return {Reason::ApiServerUnreachable, usual_.server,
          cat(usual_.failure, "; and at ", fallback_->server, ": ", fallback_->failure)};
}

Status KubeConnection::refresh_credentials() {
  const bool current = credentials_ && (!credentials_->expiry || wall_now() < *credentials_->expiry);
  if (access_.plugin && current) return {};
  auto fresh = fetch_credentials(this_host(), access_);
  // A file may be missing or empty for a moment while it is replaced.
  const bool blank = !fresh || (fresh->token.empty() && fresh->certificate.empty());
  if (blank && current) return {};
  credentials_ = TRY(std::move(fresh));
  return {};
}

void KubeConnection::set_transport(CURL* curl) const {
  // With a connection for each watch, one that is not read holds up no other.
  curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, static_cast<long>(CURL_HTTP_VERSION_1_1));
  curl_easy_setopt(curl, CURLOPT_SOCKOPTFUNCTION, close_on_exec);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPIDLE, 20L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPINTVL, 5L);
  if (const auto& proxy = route().proxy) {
    curl_easy_setopt(curl, CURLOPT_PROXY, proxy->c_str());
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
  }
  if (find_fallback_ && !on_fallback_)
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(time_to_connect.count()));
  set_tls(curl, {authority_, credentials_->certificate, credentials_->key, access_.skip_verify});
  // Otherwise the system's authorities are trusted beside the cluster's.
  if (!authority_.empty()) curl_easy_setopt(curl, CURLOPT_CAPATH, nullptr);
}

Result<std::unique_ptr<Exchange>> KubeConnection::prepare(const KubeRequest& request) {
  if (const Status status = refresh_credentials(); !status)
    return fail(Reason::ApiServerUnreachable, status.error().place, status.error().message);
  const std::string place = printable(request.path.substr(0, request.path.find('?')));
  CurlRequest handle = TRY(CurlRequest::to(route().url + request.path, place));
  auto exchange = std::make_unique<Exchange>(
      Exchange{.place = place, .token = credentials_->token, .curl = std::move(handle), .by_fallback = on_fallback_});
  CURL* curl = exchange->curl.get();
  set_transport(curl);

  add_line(exchange->headers, "Accept: " + request.accept);
  if (!exchange->token.empty()) add_line(exchange->headers, "Authorization: Bearer " + exchange->token);
  if (!request.body.empty()) {
    add_line(exchange->headers, "Content-Type: " + request.content_type);
    add_line(exchange->headers, "Expect:");
    curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
    curl_easy_setopt(curl, CURLOPT_COPYPOSTFIELDS, request.body.c_str());
  }
  if (!route().connect_to.empty()) add_line(exchange->route, route().connect_to);
  curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "nodesmith");
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, exchange->headers.get());
  curl_easy_setopt(curl, CURLOPT_CONNECT_TO, exchange->route.get());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, take_body);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &exchange->received);
  return exchange;
}

Result<KubeAnswer> KubeConnection::perform(Exchange& exchange, Moment deadline) {
  const Duration left = time_until(deadline);
  if (left == 0ms) return conclude(exchange, CURLE_OPERATION_TIMEDOUT);  // To libcurl, zero means no limit.
  curl_easy_setopt(exchange.curl.get(), CURLOPT_TIMEOUT_MS, static_cast<long>(left.count()));
  curl_easy_setopt(exchange.curl.get(), CURLOPT_SHARE, open_connections_.get());
  return conclude(exchange, curl_easy_perform(exchange.curl.get()));
}

Result<KubeAnswer> KubeConnection::conclude(Exchange& exchange, CURLcode code, bool neglected) {
  if (code != CURLE_OK) {
    // libcurl's longer text may quote the proxy's URL, password and all.
    const bool about_proxy = code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_PROXY;
    const std::string cause =
        printable(mask_secrets(about_proxy ? curl_easy_strerror(code) : exchange.curl.cause(code)));
    // That takes in a wrong certificate: in a nested cluster, the outer one's API server may have the service address.
    if (find_fallback_ && !neglected && exchange.curl.number(CURLINFO_REQUEST_SIZE) == 0)
      return Failure(reroute(exchange, cause));
    return fail(Reason::ApiServerUnreachable, exchange.by_fallback ? fallback_->server : usual_.server, cause);
  }
  usual_.failure.clear();
  if (fallback_) fallback_->failure.clear();
  if (exchange.status() == 401) credentials_.reset();
  return KubeAnswer{exchange.status(), json_from(std::exchange(exchange.received, {}))};
}

std::string with_query(const std::string& path, std::string_view name, std::string_view value) {
  const std::string plain(value);
  const Owned<char, curl_free> encoded(curl_easy_escape(nullptr, plain.c_str(), 0));
  return cat(path, contains(path, "?") ? '&' : '?', name, '=', encoded ? encoded.get() : "");
}

}  // namespace nodesmith
