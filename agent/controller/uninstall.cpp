#include "agent/controller/uninstall.h"

#include <algorithm>
#include <utility>

#include "agent/pool/names.h"
#include "agent/pool/profile_objects.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

constexpr Duration between_rounds = 500ms;

/// None if the kind is not served, as after its CRD was deleted.
Result<std::vector<Json>> all_at(KubeClient& client, const std::string& path) {
  std::vector<Json> objects;
  const auto listed = client.list(path, [&](Json&& one) { objects.push_back(std::move(one)); });
  if (!listed && listed.error().reason != Reason::ApiNotFound) return Failure(listed.error());
  return objects;
}

std::string path_in(const std::string& collection, const Json& object) {
  return cat(collection, '/', text_at(object, {"metadata", "name"}));
}

bool is_going(const Json& object) { return !at(object, {"metadata", "deletionTimestamp"}).is_null(); }

/// `round` says what is still to do. Even a refusal may pass, since the hook's roles are only moments old.
Status until_done(const std::function<Result<Strings>()>& round, Duration timeout, const std::string& hint) {
  const Moment deadline = timeout > 0s ? now() + timeout : Moment::max();
  for (std::string told;; pause_for(between_rounds)) {
    const auto left = round();
    if (left && left->empty()) return {};
    const std::string state = left ? join(*left, "; ") : left.error().text();
    if (now() >= deadline)
      return fail(Reason::DeadlineExceeded, "", cat("after ", duration_text(timeout), ": ", state), hint);
    if (std::exchange(told, state) != state) log_step(state);
  }
}

Result<Strings> delete_pools_once(KubeClient& client, const std::string& release) {
  Strings left;
  for (const Json& profile : TRY(all_at(client, names::profiles_path))) {
    const std::string name = text_at(profile, {"metadata", "name"});
    const bool of_release = text_at(profile, {"metadata", "labels", names::managed_by}) == "Helm" &&
                            text_at(profile, {"metadata", "labels", "app.kubernetes.io/instance"}) == release;
    if (of_release && !is_going(profile)) {
      TRY(client.remove(path_in(names::profiles_path, profile)));
      left.push_back("delete the pool " + name);
    } else if (is_going(profile) && has_finalizer(profile)) {
      left.push_back(cat(name, " is not reverted yet: ", escaped(text_at(profile, {"status", "message"}))));
    }
  }
  return left;
}

Result<Strings> remove_leftovers_once(KubeClient& client, const std::string& name_space) {
  Strings done;
  Strings staying;
  for (const Json& profile : TRY(all_at(client, names::profiles_path))) {
    if (!is_going(profile)) staying.push_back(text_at(profile, {"metadata", "name"}));
    if (!has_finalizer(profile)) continue;
    TRY(client.patch(path_in(names::profiles_path, profile), finalizer_patch(profile, false)));
    done.push_back("take the finalizer off " + text_at(profile, {"metadata", "name"}));
  }
  for (const std::string kind : {"DaemonSet", "Pod", "RoleBinding", "Role", "ServiceAccount", "Secret"}) {
    const std::string collection = names::collection(kind, name_space);
    const char* label = kind == "Pod" ? names::smoke : names::profile;
    for (const Json& object : TRY(all_at(client, cat(collection, "?labelSelector=", label)))) {
      const bool is_kept = kind == "Secret" && is_among(text_at(object, {"metadata", "labels", label}), staying);
      if (is_kept || is_going(object)) continue;
      TRY(client.remove(path_in(collection, object)));
      done.push_back("delete " + text_at(object, {"metadata", "name"}));
    }
  }
  TRY(client.remove(cat("/apis/coordination.k8s.io/v1/namespaces/", name_space, "/leases/", names::controller_lease)));
  return done;
}

}  // namespace

Status delete_release_pools(KubeClient& client, const std::string& release, Duration timeout) {
  return until_done([&] { return delete_pools_once(client, release); }, timeout,
                    "the controller goes on; uninstall again later, or give a pool up with deletionPolicy: Retain");
}

Status remove_pool_leftovers(KubeClient& client, const std::string& name_space, Duration timeout) {
  return until_done([&] { return remove_leftovers_once(client, name_space); }, timeout, "");
}

}  // namespace nodesmith
