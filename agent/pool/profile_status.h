// What the controller writes about a pool in its NodeProfile's status.
#pragma once

#include <optional>
#include <string>

#include "agent/kube/json.h"
#include "agent/pool/summary.h"
#include "base/error.h"

namespace nodesmith {

/// What came of compiling a profile.
struct Validity {
  std::string latest;  ///< The revision of its documents. Empty if they are invalid.
  std::optional<Problem> problem;
};

/// The whole status. Times and the list of revisions carry on from the one that `profile` has.
Json status_for(const Json& profile, const Pool& pool, const Validity& validity, const PoolSummary& summary,
                WallTime time);

}  // namespace nodesmith
