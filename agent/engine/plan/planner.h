// Works out what a request would change. It reads the node, runs expressions and checks, and writes nothing.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/plan/expressions.h"
#include "agent/engine/plan/intent.h"

namespace nodesmith {

/// Without preflight. With `first`, for a node on which that plan's tasks of the phase Before have just run.
Result<Plan> make_plan(const Node& node, const Intent& intent, const Ledger& ledger, Action action,
                       Expressions& expressions, const Plan* first = nullptr);

}  // namespace nodesmith
