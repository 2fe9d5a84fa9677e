#include "agent/kube/client.h"

#include <algorithm>
#include <set>
#include <utility>

#include "agent/kube/connection.h"
#include "agent/kube/pages.h"

namespace nodesmith {
namespace {

constexpr int most_attempts = 5;

struct Reply {
  KubeAnswer answer;
  std::optional<Problem> refusal;
};

/// Neither a 401, a 429 nor a failure to connect has had any effect, so even a write can be sent again.
Result<Reply> send(KubeConnection& connection, const KubeRequest& request) {
  const Moment deadline = now() + kube_request_timeout;
  bool rerouted = false;
  for (int attempt = 1;; ++attempt) {
    const auto exchange = TRY(connection.prepare(request));
    auto performed = connection.perform(*exchange, deadline);
    if (exchange->may_go_elsewhere && now() < deadline && !std::exchange(rerouted, true)) continue;
    KubeAnswer answer = TRY(std::move(performed));
    if (answer.status / 100 == 2 && answer.body.is_object()) return Reply{std::move(answer)};
    if (answer.status == 401 && attempt == 1) continue;
    const Duration wait = std::max<Duration>(exchange->retry_after(), 250ms * attempt);
    if (answer.status != 429 || attempt >= most_attempts || now() + wait + 1s > deadline)
      return Reply{answer, exchange->refusal(answer)};
    pause_for(wait);
  }
}

Result<Json> body_of(KubeConnection& connection, const KubeRequest& request) {
  Reply outcome = TRY(send(connection, request));
  if (outcome.refusal) return Failure(*outcome.refusal);
  return std::move(outcome.answer.body);
}

}  // namespace

Result<KubeClient> KubeClient::open(const KubeOptions& options) {
  auto connection = KubeConnection::open(options);
  if (!connection) {
    const Problem& problem = connection.error();
    return fail(Reason::NoCluster, problem.place, problem.message, problem.hint);
  }
  KubeClient client;
  client.connection_ = *std::move(connection);
  return client;
}

Result<Json> KubeClient::get(const std::string& path) { return body_of(*connection_, {.path = path}); }

Result<std::string> KubeClient::list(const std::string& path, const std::function<void(Json&&)>& take) {
  std::set<std::string> taken;  // A list whose token has expired starts over.
  std::string version;
  std::string next;
  for (int starts = 1;;) {
    Reply outcome = TRY(send(*connection_, {.path = page_path(path, next)}));
    if (outcome.answer.status == 410 && ++starts <= most_attempts) {
      next.clear();
      continue;
    }
    if (outcome.refusal) return Failure(*outcome.refusal);
    Json& page = outcome.answer.body;
    if (!is_page(page)) return fail(Reason::ApiServerUnreachable, path, "the answer is not a list");
    if (version.empty()) version = text_at(page, {"metadata", "resourceVersion"});
    take_items(page, [&](Json&& item) {
      if (taken.insert(object_key(item)).second) take(std::move(item));
    });
    next = text_at(page, {"metadata", "continue"});
    if (next.empty()) return version;
  }
}

Result<Json> KubeClient::create(const std::string& path, const Json& object) {
  return body_of(*connection_, {"POST", path, json_text(object)});
}

Result<Json> KubeClient::patch(const std::string& path, const Json& patch) {
  return body_of(*connection_, {"PATCH", path, json_text(patch), "application/merge-patch+json"});
}

Result<Json> KubeClient::patch_strategically(const std::string& path, const Json& patch) {
  return body_of(*connection_, {"PATCH", path, json_text(patch), "application/strategic-merge-patch+json"});
}

Result<Json> KubeClient::apply(const std::string& path, const Json& object, const std::string& manager) {
  const std::string forced = with_query(with_query(path, "fieldManager", manager), "force", "true");
  return body_of(*connection_, {"PATCH", forced, json_text(object), "application/apply-patch+yaml"});
}

Status KubeClient::remove(const std::string& path) {
  const auto removed = body_of(*connection_, {"DELETE", with_query(path, "propagationPolicy", "Background")});
  if (!removed && removed.error().reason != Reason::ApiNotFound) return Failure(removed.error());
  return {};
}

Result<KubeAnswer> KubeClient::post_once(const std::string& path, const Json& object) {
  const Moment deadline = now() + kube_request_timeout;
  const auto exchange = TRY(connection_->prepare({"POST", path, json_text(object)}));
  KubeAnswer answer = TRY(connection_->perform(*exchange, deadline));
  if (answer.body.contains("message")) answer.body["message"] = exchange->refusal(answer).message;
  return answer;
}

const std::string& KubeClient::own_namespace() const { return connection_->own_namespace(); }

}  // namespace nodesmith
