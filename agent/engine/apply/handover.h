// All that another process needs, beside the undo log, to carry a change on while one of its tasks runs.
#pragma once

#include <optional>
#include <string>

#include "agent/engine/state/request.h"
#include "agent/guard/undo_log.h"

namespace nodesmith {

struct Handover {
  std::string change;    ///< The attempt's id.
  std::string request;   ///< Only the same request carries it on.
  std::size_t task = 0;  ///< The one that is running. Those before it in its phase are done.
  Plan plan;             ///< Only its owners, its tasks and its ledger are kept.
  Health health;
};

/// What tells one request from another.
std::string request_key(const Request& request);

Status write_handover(const NodeRoot& root, const Handover& handover);

/// Nothing unless the change of `log` waits for `request` to carry it on. One that cannot be read counts as none, and
/// the change is then undone.
std::optional<Handover> find_handover(const NodeFiles& node, const UndoLog& log, const Request& request);

}  // namespace nodesmith
