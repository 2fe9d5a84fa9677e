#include "agent/pool/node_condition.h"

#include <algorithm>

#include "agent/kube/conditions.h"
#include "agent/pool/names.h"

namespace nodesmith {
namespace {

/// The reason and the message. Each change of them goes to all that watch Nodes, so the ordinary steps of a rollout
/// share theirs. What a whole pool waits for is on its profile.
std::pair<std::string, std::string> words_for(const NodeStanding& standing) {
  using enum NodeOutcome;
  const bool ordinary = standing.outcome == Outdated || standing.outcome == Waiting || standing.outcome == Changing;
  if (ordinary && standing.reason.empty() && !standing.done) return {"Progressing", "a change is on its way"};
  const std::string outcome(name_of(standing.outcome));
  const bool plain = standing.why.empty() || standing.outcome == Waiting;
  return {standing.reason.empty() ? outcome : standing.reason, plain ? lower(outcome) : standing.why};
}

}  // namespace

Json condition_patch(const Json& node, const Standings& standings, WallTime time) {
  const Json& last = condition_in(node, names::condition);
  if (standings.empty() && last.is_null()) return {};
  Json condition = {{"type", names::condition}, {"$patch", "delete"}};
  if (!standings.empty()) {
    const auto& [pool, worst] =
        *std::ranges::min_element(standings, {}, [](const auto& one) { return one.second.outcome; });
    const bool holds = std::ranges::all_of(
        standings, [](const auto& one) { return one.second.done && one.second.outcome != NodeOutcome::Failed; });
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
