#include "agent/engine/standing.h"

#include "agent/engine/restraint.h"
#include "agent/guard/places.h"
#include "agent/guard/undo_log.h"

namespace nodesmith {

const Attempt* Standing::last_failure() const {
  return ledger.history.empty() || ledger.history.back().ending == Ending::Applied ? nullptr : &ledger.history.back();
}

Strings Standing::resources_of(const std::string& owner) const {
  Strings resources;
  for (const auto& [path, record] : ledger.files) {
    if (is_among(owner, record.owners)) resources.push_back(path);
  }
  for (const auto& [path, shared] : ledger.shared) {
    for (const auto& key : shared.keys) {
      if (is_among(owner, key.owners)) resources.push_back(cat(path, ": ", toml_key_text(key.key)));
    }
  }
  return resources;
}

Result<Standing> read_standing(const NodeFiles& node) {
  const auto log = TRY(read_undo_log(node, places::undo_log));
  Standing standing{TRY(read_ledger(node))};
  if (log) {
    standing.unfinished = log->attempt;
    return standing;
  }
  standing.drift = TRY(find_drift(standing.ledger, node));
  for (auto& [problem, owners] : standing.drift) {
    if (const auto conflict = end_of_repairs(problem.place, standing.ledger)) {
      problem = {conflict->reason, problem.place, cat(problem.message, "; ", conflict->message), conflict->hint};
    }
  }
  return standing;
}

}  // namespace nodesmith
