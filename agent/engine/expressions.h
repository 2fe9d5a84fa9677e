// Runs the commands of expressions on a node.
#pragma once

#include "agent/engine/node.h"
#include "agent/engine/request.h"

namespace nodesmith {

/// For one request: each distinct command runs once, however often the node is planned.
class Expressions {
 public:
  Expressions(const Node& node, const Request& request) : node_(&node), request_(&request) {}

  Result<Resolved> resolve_owner(const Owner& owner, const Ledger& ledger);

 private:
  const Node* node_;
  const Request* request_;
  Outcomes ran_;
};

}  // namespace nodesmith
