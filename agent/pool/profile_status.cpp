#include "agent/pool/profile_status.h"

#include <algorithm>
#include <ranges>

#include "agent/kube/conditions.h"
#include "agent/pool/profile_objects.h"

namespace nodesmith {
namespace {

constexpr std::size_t most_revisions = 10;
// A status must stay small, however large the pool.
constexpr std::size_t most_groups = 10;
constexpr std::size_t most_names = 20;

/// The last revision that was rolled out outlives any number of failed ones, since an undo goes back to it.
Json::array_t revisions_for(const Json& profile, const Pool& pool, bool rolled_out, WallTime time) {
  Json::array_t revisions = items_at(profile, {"status", "revisions"});
  if (pool.revision.empty()) return revisions;
  const auto named = [](const Json& entry) { return text_at(entry, {"revision"}); };
  auto own = std::ranges::find(revisions, pool.revision, named);
  if (own == revisions.end()) {
    own = revisions.insert(own, Json{{"revision", pool.revision},
                                     {"created", utc_text(time)},
                                     {"rolledOut", false},
                                     {"mode", name_of(pool.mode)}});
  }
  if (rolled_out) (*own)["rolledOut"] = true;
  // A pinned one keeps its place, so that the next undo goes further back.
  if (pool.rollout.revision.empty()) std::rotate(own, own + 1, revisions.end());
  std::string last_good;
  for (const auto& entry : revisions) {
    if (flag_at(entry, {"rolledOut"}) && named(entry) != pool.revision) last_good = named(entry);
  }
  while (revisions.size() > most_revisions)
    revisions.erase(std::ranges::find_if(
        revisions, [&](const Json& entry) { return !is_among(named(entry), {pool.revision, last_good}); }));
  return revisions;
}

Json runtime_status(const AdvertisementTally& tally) {
  Json status = {{"name", tally.name}, {"nodes", tally.nodes}, {"ready", tally.ready}};
  for (const auto& group : std::views::take(tally.groups, most_groups)) {
    Strings named = group.nodes;
    named.resize(std::min(named.size(), most_names));
    status["groups"].push_back(
        {{"ready", group.ready}, {"message", group.text}, {"count", group.nodes.size()}, {"nodes", named}});
  }
  return status;
}

/// Whether the `last` status had a phase in which no progress is expected, and the pool is now in another.
bool has_left_rest(const Json& last, PoolPhase phase) {
  using enum PoolPhase;
  return std::ranges::any_of(std::array{RolledOut, Paused, OutsideWindow, Soaking}, [&](PoolPhase resting) {
    return resting != phase && text_at(last, {"phase"}) == name_of(resting);
  });
}

}  // namespace

Json status_for(const Json& profile, const Pool& pool, const Validity& validity, const PoolSummary& summary,
                WallTime time) {
  const Json& last = at(profile, {"status"});
  const auto& problem = validity.problem;
  const PoolPhase phase = problem ? PoolPhase::Invalid : summary.phase;
  const std::string message = problem ? problem->text() : summary.message();
  const auto count = [&](std::initializer_list<NodeOutcome> outcomes) {
    std::size_t sum = 0;
    for (const NodeOutcome outcome : outcomes) sum += summary.count(outcome);
    return sum;
  };
  using enum NodeOutcome;
  Json status = stored_status(pool);
  status["observedGeneration"] = at(profile, {"metadata", "generation"});
  status["phase"] = name_of(phase);
  status["message"] = message;
  status["latestRevision"] = validity.latest;
  status["nodes"] = summary.nodes.size();
  status["updated"] = summary.done();
  status["changing"] = count({Draining, Changing, Rebooting});
  status["waiting"] = count({Waiting, Outdated, Stuck});
  status["failed"] = count({Failed, Refused});
  for (const auto& tally : summary.advertisements) status["runtimes"].push_back(runtime_status(tally));
  const bool moved = std::ranges::any_of(Strings{"revision", "updated", "nodes"},
                                         [&](const std::string& name) { return at(last, {name}) != status[name]; }) ||
                     has_left_rest(last, phase);
  status["lastProgressTime"] = moved ? utc_text(time) : text_at(last, {"lastProgressTime"});
  status["revisions"] =
      revisions_for(profile, pool, summary.phase == PoolPhase::RolledOut && !summary.nodes.empty(), time);
  status["conditions"] = {
      condition_for(profile, "Valid", !problem, problem ? about(problem->reason).name : "Valid", problem ? message : "",
                    time),
      condition_for(profile, "RolledOut", phase == PoolPhase::RolledOut, name_of(phase), message, time)};
  for (auto& condition : status["conditions"]) condition["observedGeneration"] = status["observedGeneration"];
  return status;
}

}  // namespace nodesmith
