#include "agent/engine/expressions.h"

namespace nodesmith {

Result<Resolved> Expressions::resolve_owner(const Owner& owner, const Ledger& ledger) {
  const OnFailure policy =
      request_->on_expression_failure.value_or(owner.profile.on_expression_failure.value_or(OnFailure::Keep));
  const auto record = ledger.owners.find(owner.name);
  const bool known = record != ledger.owners.end() && record->second.revision == owner.revision;
  const Outcomes committed =
      known && (request_->following || policy == OnFailure::Keep) ? record->second.expressions : Outcomes();
  const bool still_valid = known && request_->following && record->second.boot_id == TRY(node_->boot_id());

  Outcomes outcomes;
  for (const auto& command : owner.commands) {
    if (still_valid && committed.contains(command)) {
      outcomes[command] = committed.at(command);
      continue;
    }
    if (!ran_.contains(command)) {
      const Finished finished = node_->run({{"/bin/sh", "-c", command}, owner.profile.expression_timeout});
      ran_[command] = {finished.succeeded(),
                       finished.succeeded() ? cat(trim(finished.output)) : finished.explanation()};
    }
    outcomes[command] = ran_.at(command);
  }
  return resolve(owner, std::move(outcomes), committed, policy);
}

}  // namespace nodesmith
