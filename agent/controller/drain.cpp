#include "agent/controller/drain.h"

#include <algorithm>

#include "agent/kube/events.h"
#include "agent/pool/names.h"
#include "agent/pool/pacing.h"
#include "agent/pool/report_text.h"
#include "agent/pool/trial.h"
#include "base/secrets.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

/// A drain whose time ran out while no controller was at work gets this much more.
constexpr Duration grace = 2min;

Result<KubeAnswer> ask_eviction(KubeClient& client, const Tenant& pod, bool dry) {
  // A StatefulSet's next pod has the same name, on another node.
  Json options = {{"preconditions", {{"uid", pod.uid}}}};
  if (dry) options["dryRun"] = Json::array({"All"});
  return client.post_once(cat(names::collection("Pod", pod.name_space), '/', pod.name, "/eviction"),
                          {{"apiVersion", "policy/v1"},
                           {"kind", "Eviction"},
                           {"metadata", {{"namespace", pod.name_space}, {"name", pod.name}}},
                           {"deleteOptions", options}});
}

/// Only the cause names the budget.
std::string denial_in(const KubeAnswer& answer) {
  const auto& causes = items_at(answer.body, {"details", "causes"});
  const std::string why = text_at(causes.empty() ? answer.body : causes.front(), {"message"});
  return why.empty() ? cat("status ", answer.status) : printable(why);
}

Strings titles_of(const std::vector<Tenant>& pods, bool only_awaited) {
  Strings titles;
  for (const auto& pod : pods) {
    if (pod.awaited || !only_awaited) titles.push_back(pod.title());
  }
  return titles;
}

std::string first_of(Strings obstacles) {
  constexpr std::size_t most = 4;
  const std::size_t count = obstacles.size();
  obstacles.resize(std::min(count, most));
  return cut_to(join(obstacles, "; "), 1200) + (count > most ? cat("; and ", count - most, " more") : "");
}

bool is_draining(const Pool& pool, const PoolNode& node) {
  const Turn& turn = *node.turn;

  return turn.state == Turn::State::Draining && node.closed && !pool.rollout.paused && !pool.is_halted_for(node) &&
         node.order_for(pool.name).revision == turn.revision;
}

}  // namespace

Result<std::vector<Tenant>> tenants_of(KubeClient& client, const std::string& node, const RolloutSpec& rollout,
                                       const std::string& own_namespace) {
  std::vector<Tenant> pods;
  TRY(client.list("/api/v1/pods?fieldSelector=spec.nodeName%3D" + node, [&](Json&& pod) {
    if (auto tenant = tenant_from(pod, rollout, own_namespace)) pods.push_back(*std::move(tenant));
  }));
  return pods;
}

Result<Strings> Drains::evict_all(const PoolNode& node, const std::vector<Tenant>& pods, bool dry) {
  Strings obstacles;
  for (const auto& pod : pods) {
    if (pod.leaving) continue;
    if (pod.awaited || !pod.obstacle.empty()) {
      obstacles.push_back(cat("the pod ", pod.title(), ' ', pod.awaited ? "is among rollout.waitFor" : pod.obstacle));
      continue;
    }
    const KubeAnswer answer = TRY(ask_eviction(client_, pod, dry));
    if (answer.status >= 300 && answer.status != 404 && answer.status != 409)
      obstacles.push_back(cat("the pod ", pod.title(), " may not be evicted: ", denial_in(answer)));
    if (answer.status >= 300 || dry) continue;
    const std::string story =
        cat("the pod ", pod.title(), " for ", node.turn->profile, ", revision ", node.turn->revision);
    log_step(cat(node.name, ": evict ", story));
    post_event(client_, {"Node", node.name, node.uid, "Evicted", "Evicted " + story});
  }
  return obstacles;
}

Result<std::string> Drains::round(const Pool& pool, PoolNode& node, WallTime time) {
  Turn& turn = *node.turn;
  auto pods = TRY(tenants_of(client_, node.name, pool.rollout, own_namespace_));
  // What comes to the node in spite of its taint would come again after each eviction.
  std::erase_if(pods, [&](const Tenant& pod) { return !turn.newest_pod.empty() && pod.created > turn.newest_pod; });
  if (turn.evicting_since == WallTime()) {
    if (const Strings awaited = titles_of(pods, /*only_awaited=*/true); !awaited.empty())
      return cat("it waits for the end of ", some_of(awaited), ", as rollout.waitFor says");
    const Hindrance closed = closed_to(pool, node, time);
    if (closed != Hindrance::None) return closed == Hindrance::Gate ? pool.gates.closed : "it waits for the window";
    turn.evicting_since = time;
  }
  if (pods.empty()) return "";
  const bool dry = turn.newest_pod.empty();
  const Strings obstacles = TRY(evict_all(node, pods, dry));
  if (!obstacles.empty()) return (dry ? "nothing is evicted, since " : "") + first_of(obstacles);
  if (dry) turn.newest_pod = std::ranges::max(pods, {}, &Tenant::created).created;
  return "these pods have not ended yet: " + some_of(titles_of(pods, /*only_awaited=*/false));
}

void Drains::advance(Fleet& fleet, WallTime time) {
  if (now() < next_round_) return;
  for (auto& node : fleet.nodes) {
    const auto found = node.turn ? fleet.pools.find(node.turn->profile) : fleet.pools.end();
    if (found == fleet.pools.end() || !is_draining(found->second, node)) continue;
    const Pool& pool = found->second;
    Turn& turn = *node.turn;
    const Duration timeout = pool.rollout.drain_timeout;
    next_round_ = now() + drain_interval / 2;
    const auto left = round(pool, node, time);
    turn.message = left ? *left : left.error().text();
    if (turn.message.empty()) {
      turn.state = Turn::State::Granted;
    } else if (turn.evicting_since != WallTime() && time - turn.evicting_since > timeout &&
               now() - began_ > std::min(timeout, grace)) {
      fail_turn(pool, node, Reason::DrainFailed,
                cat("The node is unchanged. After ", duration_text(timeout), ", ", turn.message));
    }
  }
}

}  // namespace nodesmith
