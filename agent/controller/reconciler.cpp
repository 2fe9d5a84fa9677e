#include "agent/controller/reconciler.h"

#include <algorithm>

#include "agent/controller/pool_events.h"
#include "agent/pool/advertisements.h"
#include "agent/pool/canary_smoke.h"
#include "agent/pool/history.h"
#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"
#include "agent/pool/profile_objects.h"
#include "agent/pool/turns.h"

namespace nodesmith {
namespace {

/// Drains, soaks, windows and the timeouts of smoke pods and inquiries go by the clock, and all else by events.
Duration time_to_next_pass(const Fleet& fleet, const std::map<std::string, PoolFigures>& figures, bool has_timeout) {
  const bool timed = std::ranges::any_of(fleet.nodes, [](const PoolNode& node) {
    return (node.turn && node.turn->state != Turn::State::Failed) || node.labels_due || !node.unwritable.empty();
  });
  const bool waiting = std::ranges::any_of(figures, [](const auto& pool) {
    const PoolPhase phase = pool.second.summary.phase;
    return phase == PoolPhase::Soaking || phase == PoolPhase::Progressing || phase == PoolPhase::Gated;
  });
  return timed || waiting || has_timeout ? drain_interval : 20s;
}

std::size_t broken_nodes(const Pool& pool, const std::vector<PoolNode>& nodes) {
  return std::ranges::count_if(nodes, [&](const PoolNode& node) {
    const NodeReport* report = node.report_for(pool.name);
    return report != nullptr && report->broken;
  });
}

}  // namespace

Reconciler::Reconciler(const KubeClient& client, const ControllerOptions& options, std::function<bool()> leads)
    : client_(client),
      leads_(std::move(leads)),
      caches_(client),
      profiles_(&caches_.add({.path = names::profiles_path, .keep = with_edits})),
      inputs_(client, caches_, options.input_namespaces, options.installation),
      revisions_(client, caches_, options.installation.name_space),
      workloads_(client, caches_, options.installation),
      nodes_(client, caches_),
      arrivals_(client, options.installation.name_space, options.label_wait),
      gates_(client),
      drains_(client, options.installation.name_space),
      classes_(client, caches_),
      smoke_(client, caches_, options.installation.name_space),
      inquiries_(client, caches_, options.installation.name_space) {}

/// What is invalid leaves the pool with the revision that it has.
Result<Validity> Reconciler::choose_revision(const Json& profile, Pool& pool) {
  if (pool.deleted) return Validity{text_at(profile, {"status", "latestRevision"})};
  if (pool.history.empty()) pool.history = revisions_.history_of(pool.name);
  const Result<Compiled>& compiled = *TRY(inputs_.compile(profile));
  Validity validity{compiled ? compiled->pool.revision : "", refusals_[pool.name], inputs_.versions_in(pool.name)};
  Status stored = compiled ? revisions_.store(compiled->secret) : Failure(compiled.error());
  if (!stored && stored.error().reason == Reason::ApiServerUnreachable) return Failure(stored.error());

  const std::string& pinned = pool.rollout.revision;
  // Its Secret may be gone: the nodes that have had it still have it in their ledgers.
  const PoolRevision* earlier = pool.entry_for(pinned);
  const bool follows = stored && (pinned.empty() || pinned == validity.latest);
  if (follows || (earlier != nullptr && (compiled || !pool.revision.empty()))) {
    pool.revision = follows ? validity.latest : pinned;
    pool.mode = follows ? compiled->pool.mode : earlier->mode;
    // That of invalid documents may be misspelt, and so match every node.
    if (compiled) pool.selector = compiled->pool.selector;
  }
  // A pin is the way out of documents that are broken, so it does not depend on them.
  if (pinned.empty() && !stored) validity.problem = stored.error();
  if (!pinned.empty() && pool.revision != pinned) {
    validity.problem = {Reason::NoEarlierRevision, cat("NodeProfile ", pool.name, ": spec.rollout.revision"),
                        cat("the pool has no revision ", pinned), "status.revisions lists those that it has"};
  }
  return validity;
}

Status Reconciler::settle_finalizer(const Json& profile, bool needed) {
  if (has_finalizer(profile) == needed) return {};
  profiles_->offer(TRY(
      client_.patch(names::profile_path(text_at(profile, {"metadata", "name"})), finalizer_patch(profile, needed))));
  return {};
}

void Reconciler::note_authors(Fleet& fleet, const std::map<std::string, Validity>& validities, WallTime time) {
  authors_.forget_all_but(fleet.pools);
  for (auto& [name, pool] : fleet.pools) {
    if (pool.deleted) continue;
    std::vector<const Json*> objects = inputs_.objects_in(name);
    objects.push_back(&profiles_->objects().at(name));
    authors_.note(pool, validities.at(name).latest, objects, time);
  }
}

Status Reconciler::write_pool(const Pool& pool, const Validity& validity, PoolFigures figures, WallTime time) {
  const Json profile = profiles_->objects().at(pool.name);
  const Json status = status_for(profile, pool, validity, figures.summary, time);
  figures.last_progress = parse_utc(text_at(status, {"lastProgressTime"})).value_or(time);
  figures_[pool.name] = std::move(figures);
  if (status == at(profile, {"status"})) return {};
  const Json metadata = {{"name", pool.name}, {"resourceVersion", at(profile, {"metadata", "resourceVersion"})}};
  profiles_->offer(TRY(client_.apply(
      names::profile_path(pool.name) + "/status",
      {{"apiVersion", names::api_version}, {"kind", "NodeProfile"}, {"metadata", metadata}, {"status", status}})));
  tell_of_status(client_, profile, status);
  return {};
}

Result<Reconciler::Runtimes> Reconciler::decide_runtimes(Fleet& fleet, WallTime time) {
  TRY(revisions_.read(fleet));
  // A class and a finalizer go only once the labels have been seen to be gone.
  Runtimes runtimes{.classes = wanted_classes(fleet)};
  runtimes.unused_classes = classes_.unused(runtimes.classes, fleet.nodes);
  for (const auto& node : fleet.nodes) {
    // An uninstall stops the controller as soon as the profile has gone.
    if (node.unwritable.empty()) runtimes.recorded.insert(node.enrolled.begin(), node.enrolled.end());
    for (const auto& [name, record] : node.advertisements)
      runtimes.recorded.insert(record.profiles.begin(), record.profiles.end());
  }
  const SmokePods pods = smoke_.pods();
  runtimes.smoke = decide_advertisements(fleet, pods, time);
  judge_canary_smoke(fleet, pods, time, runtimes.smoke);
  return runtimes;
}

Status Reconciler::settle_objects(const Pool& pool, const std::vector<PoolNode>& nodes, const Runtimes& runtimes) {
  const Json profile = profiles_->objects().at(pool.name);
  if (!pool.revision.empty()) TRY(revisions_.settle(pool, text_at(profile, {"status", "latestRevision"}), nodes));
  TRY(workloads_.settle(profile, pool, revisions_.stored(pool.name), nodes));

  const bool holds = has_finalizer(profile) &&
                     (!figures_.at(pool.name).summary.nodes.empty() || runtimes.recorded.contains(pool.name));
  if (pool.deleted && pool.reverts && !holds) TRY(revisions_.remove_all(pool.name));
  TRY(settle_finalizer(profile, pool.reverts && (!pool.deleted || holds)));

  for (const auto& [name, wanted] : runtimes.classes) {
    if (wanted.profile == pool.name) TRY(classes_.provide(name, wanted.spec));
  }
  return {};
}

/// What a webhook or a quota refuses one pool must not hold up the others.
Status Reconciler::settle_all_objects(const Fleet& fleet, const Runtimes& runtimes, WallTime time) {
  const Status admitted = workloads_.admit(fleet.pools);
  for (const auto& [name, pool] : fleet.pools) {
    Status settled = settle_objects(pool, fleet.nodes, runtimes);
    if (settled) settled = admitted;
    if (!settled && settled.error().reason != Reason::ApiRefused) return settled;
    refusals_[name] = settled ? std::nullopt : std::optional(settled.error());
  }
  const Status tidied = revisions_.remove_orphans(fleet.pools, time);
  return tidied || tidied.error().reason == Reason::ApiRefused ? Status() : tidied;
}

Result<bool> Reconciler::write_nodes(const std::vector<PoolNode>& nodes, WallTime time) {
  StatusesByNode statuses;
  for (const auto& [pool, figures] : figures_) {
    for (const auto& status : figures.summary.nodes) statuses[status.node].emplace_back(pool, status);
  }
  return nodes_.write(nodes, statuses, time, leads_);
}

Result<bool> Reconciler::follow_labels(Runtimes& runtimes, const std::vector<PoolNode>& nodes) {
  // A node may have got its turn in this very pass.
  std::erase_if(runtimes.smoke.start, [&](const SmokeOrder& order) {
    const auto& turn = node_named(nodes, order.node)->turn;
    return turn && turn->state != Turn::State::Failed;
  });
  const bool idle = TRY(smoke_.write(runtimes.smoke, profiles_->objects()));
  for (const auto& name : runtimes.unused_classes) TRY(classes_.remove(name));
  return idle;
}

std::optional<Problem> Reconciler::trouble() const {
  for (const auto& trouble : {profiles_->trouble(), nodes_.nodes().trouble(), revisions_.trouble(),
                              workloads_.trouble(), classes_.trouble(), smoke_.trouble()}) {
    if (trouble) return trouble;
  }
  return std::nullopt;
}

Result<Moment> Reconciler::pass() {
  if (const auto problem = trouble()) return Failure(*problem);
  TRY(nodes_.settle_doubt());
  const WallTime time = wall_now();
  Fleet fleet{.nodes = nodes_from(nodes_.nodes().objects(), workloads_.agent_pods())};
  nodes_.mark_unwritable(fleet.nodes);
  TRY(arrivals_.look_at(fleet.nodes));
  std::map<std::string, Validity> validities;
  for (const auto& [name, profile] : profiles_->objects()) {
    Pool& pool = fleet.pools[name] = pool_from(profile);
    if (!at(profile, {"status"}).contains("pinned")) trust_majority(pool, fleet.nodes);
    validities[name] = TRY(choose_revision(profile, pool));
  }
  inputs_.forget_all_but(profiles_->objects());
  const bool is_asked = leads_() && inquiries_.serve(inputs_, profiles_->objects(), fleet);
  workloads_.note_unlabelled(fleet);
  gates_.ask(fleet);
  Runtimes runtimes = TRY(decide_runtimes(fleet, time));
  drains_.advance(fleet, time);
  fleet = decide(std::move(fleet), time);
  note_authors(fleet, validities, time);

  const auto is_gone = [&](const auto& pool) { return !fleet.pools.contains(pool.first); };
  std::erase_if(figures_, is_gone);
  std::erase_if(refusals_, is_gone);
  const Pacing pacing(fleet, time);
  for (const auto& [name, pool] : fleet.pools) {
    if (!leads_()) return now();
    const Validity& validity = validities.at(name);
    TRY(write_pool(pool, validity,
                   {summarise(pool, fleet.nodes, pacing), !validity.problem,
                    held_edit(pool, validity.latest).has_value(), broken_nodes(pool, fleet.nodes)},
                   time));
  }
  TRY(settle_all_objects(fleet, runtimes, time));
  const bool whole = TRY(write_nodes(fleet.nodes, time));
  const bool idle = leads_() && TRY(follow_labels(runtimes, fleet.nodes));
  return whole && idle ? now() + time_to_next_pass(fleet, figures_, runtimes.smoke.timing || is_asked) : now();
}

}  // namespace nodesmith
