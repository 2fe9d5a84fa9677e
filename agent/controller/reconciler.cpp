#include "agent/controller/reconciler.h"

#include <algorithm>

#include "agent/kube/events.h"
#include "agent/pool/advertisements.h"
#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"
#include "agent/pool/profile_objects.h"
#include "agent/pool/turns.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

/// Drains, soaks, windows and smoke pods' timeouts go by the clock, and all else by events.
Duration time_to_next_pass(const Fleet& fleet, const std::map<std::string, PoolFigures>& figures,
                           const SmokePlan& smoke) {
  const bool draining = std::ranges::any_of(
      fleet.nodes, [](const PoolNode& node) { return node.turn && node.turn->state == Turn::State::Draining; });
  const bool waiting = std::ranges::any_of(figures, [](const auto& pool) {
    const PoolPhase phase = pool.second.summary.phase;
    return phase == PoolPhase::Soaking || phase == PoolPhase::Progressing;
  });
  return draining || waiting || smoke.timing ? drain_interval : 20s;
}

}  // namespace

Reconciler::Reconciler(const KubeClient& client, const ControllerOptions& options, std::function<bool()> leads)
    : client_(client),
      leads_(std::move(leads)),
      caches_(client),
      profiles_(&caches_.add({names::profiles_path})),
      inputs_(client, caches_, options.input_namespaces, options.installation),
      workloads_(client, caches_, options.installation),
      nodes_(client, caches_, options.installation.name_space),
      classes_(client, caches_),
      smoke_(client, caches_, options.installation.name_space) {}

/// What is invalid leaves the pool with the revision that it has.
Result<Validity> Reconciler::choose_revision(const Json& profile, Pool& pool) {
  if (pool.deleted) return Validity{text_at(profile, {"status", "latestRevision"})};
  const Result<Compiled>& compiled = *TRY(inputs_.compile(profile));
  Validity validity{compiled ? compiled->pool.revision : ""};
  Status stored = compiled ? workloads_.store_revision(profile, compiled->secret) : Failure(compiled.error());
  if (!stored && stored.error().reason == Reason::ApiServerUnreachable) return Failure(stored.error());

  const std::string& pinned = pool.rollout.revision;
  const std::string revision = pinned.empty() ? validity.latest : pinned;
  const auto mode = workloads_.mode_of(pool.name, revision);
  const Result<Labels> selector = compiled ? compiled->pool.selector : selector_of(profile);
  if (mode && selector) {
    pool.revision = revision;
    pool.mode = *mode;
    pool.selector = *selector;
  } else if (pool.revision.empty()) {
    // Its new nodes keep their startup taint; other pools' must not.
    pool.selector = selector.value_or(Labels{{"nodesmith.dev/no-node", "true"}});
  }
  validity.problem = refusals_[pool.name];
  // A pin is the way out of documents that are broken, so it does not depend on them.
  if (pinned.empty() && !stored) validity.problem = stored.error();
  if (!pinned.empty() && !mode) {
    validity.problem = {Reason::NoEarlierRevision, cat("NodeProfile ", pool.name, ": spec.rollout.revision"),
                        cat("the pool has no revision ", pinned), "status.revisions lists those that it has"};
  }
  return validity;
}

Status Reconciler::settle_finalizer(const Json& profile, bool needed) {
  Json::array_t finalizers = items_at(profile, {"metadata", "finalizers"});
  if ((std::erase(finalizers, Json(names::finalizer)) > 0) == needed) return {};
  if (needed) finalizers.emplace_back(names::finalizer);
  const Json metadata = {{"finalizers", finalizers}, {"resourceVersion", at(profile, {"metadata", "resourceVersion"})}};
  profiles_->offer(
      TRY(client_.patch(names::profile_path(text_at(profile, {"metadata", "name"})), {{"metadata", metadata}})));
  return {};
}

Status Reconciler::write_pool(const Pool& pool, const Validity& validity, const std::vector<PoolNode>& nodes,
                              WallTime time) {
  Json profile = profiles_->objects().at(pool.name);
  PoolFigures& figures = figures_[pool.name] = {summarise(pool, nodes, time), !validity.problem};
  const Json status = status_for(profile, pool, validity, figures.summary, time);
  figures.last_progress = parse_utc(text_at(status, {"lastProgressTime"})).value_or(time);
  figures.broken_nodes = std::ranges::count_if(nodes, [&](const PoolNode& node) {
    return node.reports.contains(pool.name) && node.reports.at(pool.name).broken;
  });

  if (const Json last = at(profile, {"status"}); status != last) {
    const Json metadata = {{"name", pool.name}, {"resourceVersion", at(profile, {"metadata", "resourceVersion"})}};
    profile = TRY(client_.apply(
        names::profile_path(pool.name) + "/status",
        {{"apiVersion", names::api_version}, {"kind", "NodeProfile"}, {"metadata", metadata}, {"status", status}}));
    profiles_->offer(profile);
    const std::string message = text_at(status, {"message"});
    if (at(last, {"phase"}) != status["phase"] || at(last, {"revision"}) != status["revision"])
      log_step(cat(pool.name, ", revision ", pool.revision.empty() ? "none" : pool.revision, ": ",
                   text_at(status, {"phase"}), ": ", message));
    if (pool.memory.halt && at(last, {"halted"}) != status["halted"]) {
      post_event(client_,
                 {"NodeProfile", pool.name, text_at(profile, {"metadata", "uid"}),
                  cat(about(Reason::RolloutHalted).name), figures.summary.message(), true, names::api_version});
    }
  }
  return {};
}

Result<Reconciler::Runtimes> Reconciler::decide_runtimes(Fleet& fleet, WallTime time) {
  TRY(workloads_.read_advertisements(fleet));
  // A class and a finalizer go only once the labels have been seen to be gone.
  Runtimes runtimes{.classes = wanted_classes(fleet)};
  runtimes.unused_classes = classes_.unused(runtimes.classes, fleet.nodes);
  for (const auto& node : fleet.nodes) {
    for (const auto& [name, record] : node.advertisements)
      runtimes.recorded.insert(record.profiles.begin(), record.profiles.end());
  }
  runtimes.smoke = decide_advertisements(fleet, smoke_.pods(), time);
  return runtimes;
}

Status Reconciler::settle_objects(const Pool& pool, const std::vector<PoolNode>& nodes, const Runtimes& runtimes) {
  const Json profile = profiles_->objects().at(pool.name);
  TRY(workloads_.settle(profile, pool, nodes));

  const bool holds = has_finalizer(profile) &&
                     (!figures_.at(pool.name).summary.nodes.empty() || runtimes.recorded.contains(pool.name));
  TRY(settle_finalizer(profile, pool.reverts && (!pool.deleted || holds)));

  for (const auto& [name, wanted] : runtimes.classes) {
    if (wanted.profile == pool.name) TRY(classes_.provide(name, wanted.spec));
  }
  return {};
}

Result<bool> Reconciler::write_nodes(const std::vector<PoolNode>& nodes, WallTime time) {
  if (!TRY(nodes_.write(nodes, leads_))) return false;
  StatusesByNode statuses;
  for (const auto& [pool, figures] : figures_) {
    for (const auto& status : figures.summary.nodes) statuses[status.node].emplace_back(pool, status);
  }
  return nodes_.write_conditions(statuses, time);
}

Result<bool> Reconciler::follow_labels(Runtimes& runtimes, const std::vector<PoolNode>& nodes) {
  // A node may have got its turn in this very pass.
  std::erase_if(runtimes.smoke.start, [&](const SmokeOrder& order) {
    return std::ranges::lower_bound(nodes, order.node, {}, &PoolNode::name)->turn.has_value();
  });
  const bool idle = TRY(smoke_.write(runtimes.smoke, profiles_->objects()));
  for (const auto& name : runtimes.unused_classes) TRY(classes_.remove(name));
  return idle;
}

Result<Moment> Reconciler::pass() {
  for (const auto& trouble :
       {profiles_->trouble(), nodes_.nodes().trouble(), workloads_.trouble(), classes_.trouble(), smoke_.trouble()}) {
    if (trouble) return Failure(*trouble);
  }
  TRY(nodes_.settle_doubt());
  const WallTime time = wall_now();
  Fleet fleet{.nodes = nodes_from(nodes_.nodes().objects(), workloads_.agent_pods())};
  std::map<std::string, Validity> validities;
  for (const auto& [name, profile] : profiles_->objects()) {
    Pool& pool = fleet.pools[name] = pool_from(profile);
    validities[name] = TRY(choose_revision(profile, pool));
  }
  inputs_.forget_all_but(profiles_->objects());
  Runtimes runtimes = TRY(decide_runtimes(fleet, time));
  nodes_.drain(fleet, time);
  fleet = decide(std::move(fleet), time);

  const auto is_gone = [&](const auto& pool) { return !fleet.pools.contains(pool.first); };
  std::erase_if(figures_, is_gone);
  std::erase_if(refusals_, is_gone);
  for (const auto& [name, pool] : fleet.pools) {
    if (!leads_()) return now();
    TRY(write_pool(pool, validities.at(name), fleet.nodes, time));
  }
  // What a webhook or a quota refuses one pool must not hold up the others.
  for (const auto& [name, pool] : fleet.pools) {
    const Status settled = settle_objects(pool, fleet.nodes, runtimes);
    if (!settled && settled.error().reason != Reason::ApiRefused) return Failure(settled.error());
    refusals_[name] = settled ? std::nullopt : std::optional(settled.error());
  }
  const auto whole = write_nodes(fleet.nodes, time);
  if (!whole && whole.error().reason != Reason::ApiRefused) return Failure(whole.error());
  const bool idle = leads_() && TRY(follow_labels(runtimes, fleet.nodes));
  return TRY(whole) && idle ? now() + time_to_next_pass(fleet, figures_, runtimes.smoke) : now();
}

}  // namespace nodesmith
