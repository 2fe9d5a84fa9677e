#include "agent/pool/model.h"

#include <algorithm>

namespace nodesmith {

bool Pool::matches(const PoolNode& node) const { return !deleted && std::ranges::includes(node.labels, selector); }

std::string Pool::target_for(const PoolNode& node) const {
  if (matches(node)) return revision;
  return is_among(name, node.reverting) ? empty_revision : "";
}

const NodeReport* Pool::report_of(const PoolNode& node) const {
  const auto found = node.reports.find(name);
  const std::string target = target_for(node);
  return found != node.reports.end() && !target.empty() && found->second.revision == target ? &found->second : nullptr;
}

const Turn* Pool::turn_of(const PoolNode& node) const {
  return node.turn && node.turn->profile == name ? &*node.turn : nullptr;
}

}  // namespace nodesmith
