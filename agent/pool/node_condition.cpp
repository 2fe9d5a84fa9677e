#include "agent/pool/node_condition.h"

#include <algorithm>

#include "agent/kube/conditions.h"
#include "agent/pool/names.h"

namespace nodesmith {
namespace {

/// The reason and the message. Each change of them goes to all that watch Nodes, so the ordinary steps of a rollout
/// share theirs. What a whole pool waits for is on its profile.
std::pair<std::string, std::string> words_for(const PoolNodeStatus& status) {
  using enum NodeOutcome;
  const bool ordinary = status.outcome == Outdated || status.outcome == Waiting || status.outcome == Changing;
  if (ordinary && status.reason.empty() && !status.done) return {"Progressing", "a change is on its way"};
  const std::string outcome(name_of(status.outcome));
  const bool plain = status.why.empty() || status.outcome == Waiting;
  return {status.reason.empty() ? outcome : status.reason, plain ? lower(outcome) : status.why};
}

}  // namespace

Json condition_patch(const Json& node, const PoolStatuses& statuses, WallTime time) {
  const Json& last = condition_in(node, names::condition);
  if (statuses.empty() && last.is_null()) return {};
  Json condition = {{"type", names::condition}, {"$patch", "delete"}};
  if (!statuses.empty()) {
    const auto& [pool, worst] =
        *std::ranges::min_element(statuses, {}, [](const auto& one) { return one.second.outcome; });
    const bool holds = std::ranges::all_of(
        statuses, [](const auto& one) { return one.second.done && one.second.outcome != NodeOutcome::Failed; });
    const auto [reason, words] = words_for(worst);
    const std::string message = cat(pool, ": ", words);
    if (text_at(last, {"status"}) == (holds ? "True" : "False") && text_at(last, {"reason"}) == reason &&
        text_at(last, {"message"}) == message)
      return {};
    condition = condition_for(node, names::condition, holds, reason, message, time);
    condition["lastHeartbeatTime"] = utc_text(time);
  }
  return {{"status", {{"conditions", Json::array({condition})}}}};
}

}  // namespace nodesmith
