#include "agent/cli/commands/pool_control.h"

#include "agent/cli/commands/pool_cluster.h"
#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"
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

Result<std::string> last_good_revision(const Pool& pool) {
  std::string before;
  for (const auto& entry : pool.history) {
    if (entry.revision == pool.revision) break;
    if (entry.mode == Mode::Apply) before = entry.revision;
  }
  if (before.empty()) return fail(Reason::NoEarlierRevision, pool.name, "it has no earlier revision to go back to");
  return pool.way_back().empty() ? before : pool.way_back();
}

Result<std::string> kept_revision(const Pool& pool, const std::string& wanted) {
  Strings kept;
  for (const auto& entry : pool.history) kept.push_back(entry.revision);
  if (is_among(wanted, kept)) return wanted;
  return fail(Reason::NoEarlierRevision, pool.name, cat("it has no revision \"", wanted, '"'),
              kept.empty() ? "" : "oldest first, it has " + join(kept, ", "));
}

/// Each is another, so each is acted on once.
std::string request_id() { return cat(wall_now().time_since_epoch() / 1us); }

Status annotate(KubeClient& client, const Pool& pool, const char* name, const std::string& value) {
  TRY(client.patch(names::profile_path(pool.name), {{"metadata", {{"annotations", {{name, value}}}}}}));
  return {};
}

/// Going back from a revision that an edit has just replaced would go one too far.
Result<Json> once_observed(KubeClient& client, Json profile) {
  const std::string name = text_at(profile, {"metadata", "name"});
  const Moment deadline = now() + 10s;
  while (number_at(profile, {"status", "observedGeneration"}) < number_at(profile, {"metadata", "generation"}) ||
         has_unseen_input(client, profile).value_or(false)) {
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

Result<std::string> pause_pool(KubeClient& client, const Json& profile) {
  TRY(set_rollout(client, profile, "paused", true));
  return pool_from(profile).name + " is paused. A node that is changing finishes.";
}

Result<std::string> resume_pool(KubeClient& client, const Json& profile) {
  const Pool pool = pool_from(profile);
  // A `false` would stay this command's, and Helm 4 would refuse to write over it.
  TRY(set_rollout(client, profile, "paused", nullptr));
  if (!pool.memory.halt) return pool.name + " is resumed.";
  return cat(pool.name, " is resumed, but still halted by ", pool.memory.halt->node,
             ": correct it, or use pool retry or pool undo.");
}

Result<std::string> retry_pool(KubeClient& client, const Json& profile) {
  const Pool pool = pool_from(profile);
  TRY(annotate(client, pool, names::retry, request_id()));
  return cat(pool.name,
             pool.memory.halt ? " tries its revision again" : " is not halted; any node that failed tries again",
             pool.rollout.paused ? ", once it is resumed." : ".");
}

Result<std::string> repair_pool(KubeClient& client, const Json& profile, const Strings& nodes) {
  const Pool pool = pool_from(profile);
  Strings request = {request_id()};
  for (const auto& name : nodes) {
    if (!pool.matches(node_from(TRY(client.get(names::node_path(name))))))
      return fail(Reason::Usage, name, "this node is not in the pool " + pool.name);
    request.push_back(name);
  }
  TRY(annotate(client, pool, names::repair, join(request, " ")));
  const char* wait = pool.memory.halt      ? ", once it is not halted."
                     : pool.rollout.paused ? ", once it is resumed."
                                           : ".";
  return cat(pool.name, " puts drift right on ", nodes.empty() ? "all its nodes" : some_of(nodes), ", in turns", wait);
}

Result<std::string> undo_pool(KubeClient& client, Json profile, const std::string& to) {
  if (to.empty()) profile = TRY(once_observed(client, std::move(profile)));
  const Pool pool = pool_from(profile);
  const char* pause = pool.rollout.paused ? " It is still paused." : "";
  if (to == "latest") {
    TRY(set_rollout(client, profile, "revision", nullptr));
    return cat(pool.name, " follows its documents again.", pause);
  }
  const std::string revision = TRY(to.empty() ? last_good_revision(pool) : kept_revision(pool, to));
  TRY(set_rollout(client, profile, "revision", revision));
  return cat(pool.name, " is pinned to revision ", revision, '.', pause,
             " Edits have no effect until: nodesmith pool undo ", pool.name, " --to latest");
}

}  // namespace nodesmith
