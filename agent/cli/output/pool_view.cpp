#include "agent/cli/output/pool_view.h"

#include "agent/kube/conditions.h"
#include "agent/pool/profile_objects.h"

namespace nodesmith {

bool PoolView::has_finished() const {
  return !behind && !deleted && (summary.phase == PoolPhase::RolledOut || summary.phase == PoolPhase::Planned);
}

std::optional<Problem> PoolView::dead_end() const {
  if (behind) return std::nullopt;
  if (!halted) return invalid;
  return Problem{Reason::RolloutHalted, name, summary.message(), "correct it, or use pool retry or pool undo"};
}

PoolView view_of(const Json& profile, const std::vector<PoolNode>& nodes, WallTime time) {
  const Json& status = at(profile, {"status"});
  const Pool pool = pool_from(profile);
  // A retry is an annotation, and so no new generation.
  const bool retried = pool.memory.halt && pool.memory.halt->retry != pool.retry;
  PoolView view{
      .name = pool.name,
      .revision = pool.revision,
      .latest_revision = text_at(status, {"latestRevision"}),
      .pin = pool.rollout.revision,
      .deleted = pool.deleted,
      .behind = retried || number_at(status, {"observedGeneration"}) < number_at(profile, {"metadata", "generation"}),
      .summary = summarise(pool, nodes, time)};
  // Without a revision it has no selector either, and would seem to have finished on no nodes.
  if (pool.revision.empty()) view.summary = {PoolPhase::Pending, "it has no revision yet"};
  if (const Json& condition = condition_in(profile, "Valid"); text_at(condition, {"status"}) == "False") {
    view.invalid = {reason_named(text_at(condition, {"reason"})), pool.name, text_at(condition, {"message"})};
    view.summary.phase = PoolPhase::Invalid;
    view.summary.detail = view.invalid->message;
  }
  view.halted = view.summary.phase == PoolPhase::Halted && text_at(status, {"phase"}) == name_of(PoolPhase::Halted);
  return view;
}

}  // namespace nodesmith
