#include "agent/kube/leadership.h"

#include <algorithm>

#include "base/text.h"

namespace nodesmith {
namespace {

constexpr std::chrono::seconds lease_duration = 25s;
/// For how long after a renewal was sent a write may start: it is over, with a margin, before the Lease can expire.
constexpr Duration safe_time = lease_duration - kube_request_timeout - 2s;
constexpr Duration renewal_interval = 4s;
constexpr Duration looking_interval = 2s;
constexpr Duration retry_interval = 1s;

/// The API server takes exactly six fractional digits.
std::string micro_time(WallTime time) {
  const auto whole = std::chrono::floor<std::chrono::seconds>(time);
  const auto micros = std::chrono::floor<std::chrono::microseconds>(time - whole).count();
  return replace_all(utc_text(whole), "Z", cat('.', cat(1'000'000 + micros).substr(1), 'Z'));
}

std::string holder_of(const Json& lease) { return text_at(lease, {"spec", "holderIdentity"}); }

Json only_over(const Json& lease, Json spec) {
  return {{"metadata", {{"resourceVersion", at(lease, {"metadata", "resourceVersion"})}}}, {"spec", std::move(spec)}};
}

}  // namespace

Leadership::Leadership(KubeClient client, std::string name_space, std::string name, std::string identity)
    : client_(std::move(client)),
      name_space_(std::move(name_space)),
      name_(std::move(name)),
      identity_(std::move(identity)) {}

bool Leadership::hold() {
  if (now() >= due_) {
    const Status status = contend();
    // To lose a race is no trouble.
    trouble_.reset();
    if (!status && status.error().reason != Reason::ApiConflict) trouble_ = status.error();
    if (!status) due_ = now() + retry_interval;
  }
  return now() < safe_until_;
}

Moment Leadership::next_due() const { return due_; }

int Leadership::term() const { return term_; }

void Leadership::release() {
  safe_until_ = {};
  if (!is_ours()) return;
  // If this fails, the Lease expires.
  std::ignore = client_.patch(path(), only_over(lease_, {{"holderIdentity", nullptr}}));
  lease_ = nullptr;
  acquired_.clear();
}

std::string Leadership::collection() const {
  return cat("/apis/coordination.k8s.io/v1/namespaces/", name_space_, "/leases");
}

std::string Leadership::path() const { return cat(collection(), '/', name_); }

bool Leadership::is_ours() const {
  return holder_of(lease_) == identity_ && !acquired_.empty() && text_at(lease_, {"spec", "acquireTime"}) == acquired_;
}

Status Leadership::contend() {
  if (is_ours()) {
    Status renewed = write();
    if (renewed || (renewed.error().reason != Reason::ApiConflict && renewed.error().reason != Reason::ApiNotFound))
      return renewed;
    // Perhaps only a renewal of ours has landed without an answer.
    safe_until_ = {};
  }
  TRY(look());
  if (now() >= taken_until_) return write();
  due_ = std::min(now() + looking_interval, taken_until_);
  return {};
}

Status Leadership::look() {
  auto lease = client_.get(path());
  if (!lease && lease.error().reason != Reason::ApiNotFound) return Failure(lease.error());
  const Json before = std::exchange(lease_, lease ? *std::move(lease) : Json());
  if (at(lease_, {"spec"}) == at(before, {"spec"})) return {};
  // The holder of a Lease that was deleted may not know yet.
  const Json& claim = lease_.is_null() ? before : lease_;
  const bool vacant = holder_of(claim).empty() || holder_of(claim) == identity_;
  const std::chrono::seconds stated(number_at(claim, {"spec", "leaseDurationSeconds"}));
  taken_until_ = vacant ? Moment() : now() + (stated > 0s ? stated : lease_duration);
  return {};
}

Status Leadership::write() {
  const Moment sent = now();
  const std::string time = micro_time(wall_now());
  Json spec = {{"holderIdentity", identity_}, {"leaseDurationSeconds", lease_duration.count()}, {"renewTime", time}};
  const bool acquiring = !is_ours();
  if (acquiring) {
    spec["acquireTime"] = time;
    spec["leaseTransitions"] = lease_.is_null() ? 0 : number_at(lease_, {"spec", "leaseTransitions"}) + 1;
  }
  if (lease_.is_null()) {
    const Json fresh = {
        {"apiVersion", "coordination.k8s.io/v1"}, {"kind", "Lease"}, {"metadata", {{"name", name_}}}, {"spec", spec}};
    lease_ = TRY(client_.create(collection(), fresh));
  } else {
    lease_ = TRY(client_.patch(path(), only_over(lease_, spec)));
  }
  if (acquiring) {
    acquired_ = time;
    ++term_;
  }
  safe_until_ = sent + safe_time;
  due_ = sent + renewal_interval;
  return {};
}

}  // namespace nodesmith
