#include "agent/controller/smoke_writer.h"

#include "agent/manifests/pool_objects.h"
#include "agent/pool/names.h"
#include "agent/pool/report_text.h"
#include "agent/pool/smoke_objects.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

/// So that a large pool's smoke pods do not hold up its turns.
constexpr int most_pod_writes_per_pass = 50;
constexpr Duration rest_after_refusal = 15s;

}  // namespace

SmokeWriter::SmokeWriter(KubeClient client, WatchCaches& caches, std::string name_space)
    : client_(std::move(client)),
      name_space_(std::move(name_space)),
      path_(names::collection("Pod", name_space_)),
      pods_(&caches.add({.path = cat(path_, "?labelSelector=", names::smoke), .keep = slim_smoke_pod})) {}

SmokePods SmokeWriter::pods() const {
  SmokePods pods;
  for (const auto& [slot, refusal] : refusals_) {
    pods[slot] = {
        .state = SmokePod::State::Refused, .name = cat(name_space_, '/', smoke_pod_name(slot)), .words = refusal.words};
  }
  for (const auto& [key, pod] : pods_->objects()) pods[slot_of(pod)] = smoke_pod_from(pod);
  return pods;
}

Status SmokeWriter::start(const SmokeOrder& order, const Json& profile) {
  const SmokeSlot slot(order.node, order.advertisement.name);
  Json pod = smoke_pod(order, name_space_);
  set_owner(pod, profile);
  const auto created = client_.create(path_, pod);
  if (!created && created.error().reason == Reason::ApiServerUnreachable) return Failure(created.error());
  if (!created) {
    refusals_[slot] = {fit_for_report(created.error().message), now() + rest_after_refusal};
    return {};
  }
  log_step(cat(order.node, ": start a smoke pod for ", order.advertisement.name));
  refusals_.erase(slot);
  pods_->offer(*created);
  return {};
}

Result<bool> SmokeWriter::write(const SmokePlan& plan, const std::map<std::string, Json>& profiles) {
  int writes = 0;
  std::optional<Problem> refusal;  // One pod that cannot be deleted must not keep the others from starting.
  for (const auto& [key, pod] : pods_->objects()) {
    if (plan.keep.contains(slot_of(pod)) || smoke_pod_from(pod).leaving) continue;
    if (++writes > most_pod_writes_per_pass) return false;
    const Status removed = client_.remove(cat(path_, '/', text_at(pod, {"metadata", "name"})));
    if (!removed && removed.error().reason != Reason::ApiRefused) return Failure(removed.error());
    if (!removed) refusal = removed.error();
  }

  std::set<SmokeSlot> wanted;
  for (const auto& order : plan.start) wanted.emplace(order.node, order.advertisement.name);
  std::erase_if(refusals_, [&](const auto& refused) { return !wanted.contains(refused.first); });
  for (const auto& order : plan.start) {
    const auto refused = refusals_.find({order.node, order.advertisement.name});
    if (refused != refusals_.end() && now() < refused->second.next_try) continue;
    if (++writes > most_pod_writes_per_pass) return false;
    TRY(start(order, profiles.at(order.profile)));
  }
  if (refusal) return Failure(*refusal);
  return writes == 0;
}

}  // namespace nodesmith
