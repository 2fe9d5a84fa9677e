#include "agent/cli/commands/pool_status.h"

#include <unistd.h>

#include <algorithm>

#include "agent/cli/commands/pool_control.h"
#include "agent/cli/output/json.h"
#include "agent/cli/output/pool_text.h"
#include "agent/cli/output/rollout_display.h"
#include "agent/cli/output/text.h"
#include "agent/kube/pages.h"
#include "agent/kube/watch_cache.h"
#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

using Objects = std::map<std::string, Json>;
using Views = std::vector<PoolView>;

/// A restart of the API server is not worth a warning.
constexpr Duration patience = 10s;

std::string pods_path() { return cat("/api/v1/pods", names::agents_query); }

/// As a WatchCache would have them.
Result<Objects> listed(KubeClient& client, const std::string& path, Json (*keep)(const Json&) = nullptr) {
  Objects objects;
  TRY(client.list(path, [&](Json&& object) {
    const std::string name = text_at(object, {"metadata", "name"});
    Json& kept = objects[object_key(object)];
    kept = keep == nullptr ? std::move(object) : keep(object);
    kept["metadata"]["name"] = name;
  }));
  return objects;
}

class PoolStatus {
 public:
  PoolStatus(KubeClient& client, const PoolStatusOptions& options) : client_(&client), options_(&options) {}

  Status read() {
    const std::string& name = options_->pool;
    Objects profiles;
    if (name.empty())
      profiles = TRY(listed(*client_, names::profiles_path));
    else
      profiles[name] = TRY(get_profile(*client_, name));
    const Objects nodes = TRY(listed(*client_, names::nodes_path, slim_node));
    const auto pods = listed(*client_, pods_path(), slim_pod);
    if (!pods && pods.error().reason != Reason::ApiRefused) return Failure(pods.error());
    sees_pods_ = pods.has_value();
    if (!sees_pods_) {
      problems_.warnings.push_back({Reason::ApiRefused, "pods", "you may not list them in all namespaces",
                                    "so what is said here of the agents' pods may be wrong"});
    }
    judge(profiles, nodes, pods.value_or(Objects()));
    return {};
  }

  void watch() {
    const Moment deadline = options_->timeout > 0s ? now() + options_->timeout : Moment::max();
    WatchCaches caches(*client_);
    const WatchCache& profiles = caches.add({names::profiles_path});
    const WatchCache& nodes = caches.add({.path = names::nodes_path, .keep = slim_node});
    const WatchCache* pods = sees_pods_ ? &caches.add({.path = pods_path(), .keep = slim_pod}) : nullptr;
    const Objects no_pods;
    RolloutDisplay progress(!options_->output.json && isatty(STDOUT_FILENO) != 0);
    for (Moment warn_at = now() + patience; !has_ended(deadline);) {
      progress.show(views_);
      // A large pool has an event every few milliseconds, and each judgement reads all its nodes.
      pause_for(100ms);
      // A soak and a window end with no event.
      caches.wait(std::min(deadline, now() + 1s));
      const auto trouble = profiles.trouble() ? profiles.trouble() : nodes.trouble();
      if (!trouble) warn_at = now() + patience;
      // Pods that are not listed yet would look like agents that are missing.
      if (!trouble && (pods == nullptr || !pods->trouble() || !pods->objects().empty() || now() > began_ + patience)) {
        judge(profiles.objects(), nodes.objects(), pods == nullptr ? no_pods : pods->objects());
      } else if (trouble && now() >= warn_at) {
        progress.clear();
        log_warning(*trouble);
        warn_at = Moment::max();
      }
    }
    progress.clear();
  }

  [[nodiscard]] int finish() const {
    if (options_->output.json)
      print(pools_json(views_, problems_));
    else if (options_->pool.empty())
      print(pools_text(views_));
    else
      print(views_.empty() ? options_->pool + " is deleted.\n" : pool_text(views_.front(), options_->output.colour));
    log_problems(problems_);
    return problems_.errors.empty() ? 0 : 1;
  }

 private:
  void judge(const Objects& profiles, const Objects& nodes, const Objects& pods) {
    const auto all = nodes_from(nodes, pods);
    views_.clear();
    for (const auto& [name, profile] : profiles) {
      if (options_->pool.empty() || name == options_->pool) views_.push_back(view_of(profile, all, wall_now()));
    }
    if (!views_.empty()) was_reverting_ = views_.front().deleted;
  }

  /// If it has ended badly, the errors say why.
  bool has_ended(Moment deadline) {
    auto& errors = problems_.errors;
    if (views_.empty() && !options_->pool.empty() && !was_reverting_)
      errors.push_back({{Reason::ApiNotFound, options_->pool, "the NodeProfile was deleted"}});
    for (const auto& view : views_) {
      if (const auto problem = view.dead_end()) errors.push_back({*problem});
    }
    if (!errors.empty() || std::ranges::all_of(views_, &PoolView::has_finished)) return true;
    if (now() < deadline) return false;
    errors.push_back({{Reason::DeadlineExceeded, options_->pool,
                       cat("not rolled out within ", duration_text(options_->timeout)), "the rollout goes on"}});
    return true;
  }

  KubeClient* client_;
  const PoolStatusOptions* options_;
  Moment began_ = now();
  bool sees_pods_ = false;
  bool was_reverting_ = false;
  Views views_;
  Report problems_;
};

}  // namespace

Result<int> pool_status(KubeClient& client, const PoolStatusOptions& options) {
  PoolStatus status(client, options);
  TRY(status.read());
  if (options.watch) status.watch();
  return status.finish();
}

}  // namespace nodesmith
