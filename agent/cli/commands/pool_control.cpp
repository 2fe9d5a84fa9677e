#include "agent/cli/commands/pool_control.h"

#include "agent/pool/names.h"
#include "agent/pool/profile_objects.h"

namespace nodesmith {
namespace {

/// A second spelling beside the profile's own would make it invalid.
std::string spelling_in(const Json& object, const std::string& field) {
  for (const auto& member : object.items()) {
    if (lower(member.key()) == field) return member.key();
  }
  return field;
}

/// A null takes the field out.
Status set_rollout(KubeClient& client, const Json& profile, const std::string& field, const Json& value) {
  const std::string rollout = spelling_in(at(profile, {"spec"}), "rollout");
  Json patch;
  patch["spec"][rollout][spelling_in(at(profile, {"spec", rollout}), field)] = value;
  TRY(client.patch(names::profile_path(text_at(profile, {"metadata", "name"})), patch));
  return {};
}

Result<std::string> last_good_revision(const Json& profile, const Pool& pool) {
  std::string before;
  std::string rolled_out;
  for (const auto& entry : items_at(profile, {"status", "revisions"})) {
    if (text_at(entry, {"revision"}) == pool.revision) break;
    if (text_at(entry, {"mode"}) == "Plan") continue;
    before = text_at(entry, {"revision"});
    if (flag_at(entry, {"rolledOut"})) rolled_out = before;
  }
  if (before.empty()) return fail(Reason::NoEarlierRevision, pool.name, "it has no earlier revision to go back to");
  return rolled_out.empty() ? before : rolled_out;
}

Result<std::string> kept_revision(const Json& profile, const Pool& pool, const std::string& wanted) {
  Strings kept;
  for (const auto& entry : items_at(profile, {"status", "revisions"})) kept.push_back(text_at(entry, {"revision"}));
  if (is_among(wanted, kept)) return wanted;
  return fail(Reason::NoEarlierRevision, pool.name, cat("it has no revision \"", wanted, '"'),
              kept.empty() ? "" : "oldest first, it has " + join(kept, ", "));
}

/// Going back from a revision that an edit has just replaced would go one too far.
Result<Json> once_observed(KubeClient& client, Json profile) {
  const std::string name = text_at(profile, {"metadata", "name"});
  const Moment deadline = now() + 10s;
  while (number_at(profile, {"status", "observedGeneration"}) < number_at(profile, {"metadata", "generation"})) {
    if (now() >= deadline) {
      return fail(Reason::NoEarlierRevision, name, "the controller has not seen the latest change to the profile",
                  "see that it runs, or name the revision with --to");
    }
    pause_for(200ms);
    profile = TRY(get_profile(client, name));
  }
  return profile;
}

}  // namespace

Result<Json> get_profile(KubeClient& client, const std::string& name) {
  auto profile = client.get(names::profile_path(name));
  if (profile || profile.error().reason != Reason::ApiNotFound) return profile;
  Strings known;
  const auto listed =
      client.list(names::profiles_path, [&](const Json& one) { known.push_back(text_at(one, {"metadata", "name"})); });
  if (!listed && listed.error().reason == Reason::ApiNotFound)
    return fail(Reason::ApiNotFound, name, "this cluster does not know NodeProfiles", "install the chart");
  return fail(Reason::ApiNotFound, name, "there is no such NodeProfile",
              known.empty() ? "" : "the cluster has " + join(known, ", "));
}

Result<std::string> pause_pool(KubeClient& client, const Json& profile) {
  TRY(set_rollout(client, profile, "paused", true));
  return pool_from(profile).name + " is paused. A node that is changing finishes.";
}

Result<std::string> resume_pool(KubeClient& client, const Json& profile) {
  const Pool pool = pool_from(profile);
  TRY(set_rollout(client, profile, "paused", false));
  if (!pool.memory.halt) return pool.name + " is resumed.";
  return cat(pool.name, " is resumed, but still halted by ", pool.memory.halt->node,
             ": correct it, or use pool retry or pool undo.");
}

Result<std::string> retry_pool(KubeClient& client, const Json& profile) {
  const Pool pool = pool_from(profile);
  Json patch;
  patch["metadata"]["annotations"][names::retry] = cat(wall_now().time_since_epoch() / 1us);
  TRY(client.patch(names::profile_path(pool.name), patch));
  return cat(pool.name,
             pool.memory.halt ? " tries its revision again" : " is not halted; any node that failed tries again",
             pool.rollout.paused ? ", once it is resumed." : ".");
}

Result<std::string> undo_pool(KubeClient& client, Json profile, const std::string& to) {
  if (to.empty()) profile = TRY(once_observed(client, std::move(profile)));
  const Pool pool = pool_from(profile);
  const char* pause = pool.rollout.paused ? " It is still paused." : "";
  if (to == "latest") {
    TRY(set_rollout(client, profile, "revision", nullptr));
    return cat(pool.name, " follows its documents again.", pause);
  }
  const std::string revision = TRY(to.empty() ? last_good_revision(profile, pool) : kept_revision(profile, pool, to));
  TRY(set_rollout(client, profile, "revision", revision));
  return cat(pool.name, " is pinned to revision ", revision, '.', pause,
             " Edits have no effect until: nodesmith pool undo ", pool.name, " --to latest");
}

}  // namespace nodesmith
