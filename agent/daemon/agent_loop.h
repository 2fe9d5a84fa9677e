// `nodesmith agent`: applies the documents, then follows them and watches what it owns.
#pragma once

#include "agent/cli/arguments.h"
#include "agent/engine/node/node.h"

namespace nodesmith {

/// Returns on SIGTERM or SIGINT, once a running change has ended. Bad documents and failed changes do not end it.
Status run_agent(const Node& node, const Arguments& arguments);

}  // namespace nodesmith
