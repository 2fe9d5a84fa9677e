#include "agent/controller/node_writer.h"

#include <algorithm>

#include "agent/controller/drain.h"
#include "agent/kube/events.h"
#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"
#include "base/secrets.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

/// A drain whose time ran out while no controller was at work gets this much more.
constexpr Duration grace = 2min;
/// The watch caches stand still during a pass. A long one would miss a pause or a failure, and the API server drops a
/// watch that is not read.
constexpr std::size_t most_writes_per_pass = 100;

bool is_overtaken(const Problem& problem) {
  return problem.reason == Reason::ApiConflict || problem.reason == Reason::ApiNotFound;
}

}  // namespace

NodeWriter::NodeWriter(KubeClient client, WatchCaches& caches, std::string own_namespace)
    : client_(std::move(client)),
      nodes_(&caches.add({.path = names::nodes_path, .keep = slim_node})),
      own_namespace_(std::move(own_namespace)) {}

Status NodeWriter::settle_doubt() {
  if (!doubt_) return {};
  // It is for one version only. So once it has an answer, the first copy has either landed or never will.
  auto node = client_.patch(doubt_->first, doubt_->second);
  if (!node && node.error().reason != Reason::ApiServerUnreachable) node = client_.get(doubt_->first);
  if (!node && node.error().reason != Reason::ApiNotFound) return Failure(node.error());
  if (node) nodes_->offer(*node);
  doubt_.reset();
  return {};
}

void NodeWriter::drain(Fleet& fleet, WallTime time) {
  if (now() < next_drain_round_) return;
  for (auto& node : fleet.nodes) {
    if (!node.turn || node.turn->state != Turn::State::Draining || !node.cordoned) continue;
    Turn& turn = *node.turn;
    const auto found = fleet.pools.find(turn.profile);
    if (found == fleet.pools.end() || found->second.rollout.paused || found->second.target_for(node) != turn.revision)
      continue;
    const Pool& pool = found->second;
    next_drain_round_ = now() + drain_interval;
    const auto left = drain_round(client_, node.name, own_namespace_);
    turn.message = left ? *left : left.error().text();
    if (turn.message.empty()) {
      turn.state = Turn::State::Granted;
    } else if (time - turn.since > pool.rollout.drain_timeout &&
               now() - began_ > std::min<Duration>(pool.rollout.drain_timeout, grace)) {
      turn.state = Turn::State::Failed;
      turn.retry = pool.retry;
      turn.reason = about(Reason::DrainFailed).name;
      turn.message = cat("after ", duration_text(pool.rollout.drain_timeout), ", ", turn.message);
    }
  }
}

void NodeWriter::tell_of_advertisements(const PoolNode& before, const PoolNode& after, const std::string& uid) {
  for (const auto& [name, record] : after.advertisements) {
    const auto found = before.advertisements.find(name);
    const AdvertisementRecord last =
        found == before.advertisements.end() ? AdvertisementRecord{.why = "it is new"} : found->second;
    if (record.why.empty() != last.why.empty())
      log_step(
          cat(after.name, ": ", name, record.why.empty() ? " is ready" : " is not ready: ", printable(record.why)));
    if (!record.failure || record.failure == last.failure) continue;
    const std::string message = cat(name, ": ", record.failure->message);
    log_warning({Reason::SmokeFailed, after.name, message});
    post_event(client_, {"Node", after.name, uid, cat(about(Reason::SmokeFailed).name), message, true});
  }
}

void NodeWriter::tell(const PoolNode& before, const PoolNode& after, const std::string& uid) {
  tell_of_advertisements(before, after, uid);
  if (before.starting && !after.starting) log_step(after.name + ": lift the startup taint");
  if (before.turn && !after.turn) log_step(cat(after.name, ": the turn of ", before.turn->profile, " is over"));
  if (!after.turn || (before.turn && before.turn->state == after.turn->state)) return;
  const Turn& turn = *after.turn;
  const std::string subject = cat(turn.profile, ", revision ", turn.revision);
  if (turn.state == Turn::State::Granted) return log_step(cat(after.name, ": grant a turn to ", subject));
  if (turn.state == Turn::State::Draining) {
    log_step(cat(after.name, ": drain for ", subject));
    return post_event(client_, {"Node", after.name, uid, "Draining", "For " + subject});
  }
  log_warning({reason_named(turn.reason), after.name, turn.message});
  // The agent tells of its own failures.
  if (before.turn && before.turn->state == Turn::State::Draining)
    post_event(client_, {"Node", after.name, uid, turn.reason, cat(subject, ": ", turn.message), true});
}

Result<bool> NodeWriter::send(const PoolNode& wanted, const Json& patch) {
  const std::string path = names::node_path(wanted.name);
  const auto written = client_.patch(path, patch);
  if (!written && written.error().reason == Reason::ApiServerUnreachable) doubt_ = {path, patch};
  if (!written) return is_overtaken(written.error()) ? Result<bool>(false) : Failure(written.error());
  const Json& object = nodes_->objects().at(wanted.name);
  tell(node_from(object), wanted, text_at(object, {"metadata", "uid"}));
  nodes_->offer(*written);
  return true;
}

Result<bool> NodeWriter::write(const std::vector<PoolNode>& nodes, const std::function<bool()>& leads) {
  // It goes on from where the last pass has stopped, so that busy nodes do not keep those after them waiting.
  const auto first = std::ranges::lower_bound(nodes, std::exchange(next_node_, {}), {}, &PoolNode::name);
  bool whole = true;
  std::size_t writes = 0;
  std::optional<Problem> refusal;  // One Node that cannot be written must not keep all the others waiting.
  for (std::size_t step = 0; step < nodes.size(); ++step) {
    const PoolNode& node = nodes.at((static_cast<std::size_t>(first - nodes.begin()) + step) % nodes.size());
    const Json patch = node_patch(nodes_->objects().at(node.name), node);
    if (patch.is_null()) continue;
    if (++writes > most_writes_per_pass || !leads()) {
      next_node_ = node.name;
      whole = false;
      break;
    }
    const auto written = send(node, patch);
    if (!written && written.error().reason != Reason::ApiRefused) return Failure(written.error());
    if (!written) refusal = written.error();
    whole = whole && written.value_or(true);
  }
  if (refusal) return Failure(*refusal);
  return whole;
}

Result<bool> NodeWriter::write_conditions(const StatusesByNode& statuses, WallTime time) {
  std::map<std::string, Json> patches;
  for (const auto& [name, object] : nodes_->objects()) {
    const auto found = statuses.find(name);
    Json patch = condition_patch(object, found == statuses.end() ? PoolStatuses() : found->second, time);
    if (!patch.is_null()) patches[name] = std::move(patch);
    if (patches.size() == most_writes_per_pass) break;
  }
  for (const auto& [name, patch] : patches) {
    const auto written = client_.patch_strategically(names::node_path(name) + "/status", patch);
    if (!written && !is_overtaken(written.error())) return Failure(written.error());
    if (written) nodes_->offer(*written);
  }
  return patches.size() < most_writes_per_pass;
}

}  // namespace nodesmith
