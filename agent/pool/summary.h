// How a pool stands, in words: for the profile's status, the Nodes' conditions, the metrics and `pool status`.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "agent/pool/advertisement_summary.h"

namespace nodesmith {

/// Worst first.
enum class NodeOutcome : std::uint8_t {
  Failed,
  Refused,
  Stuck,
  Draining,
  Changing,
  Rebooting,
  Waiting,
  Outdated,
  Planned,
  Applied
};
constexpr std::array<std::string_view, 10> outcome_names = {"Failed",    "Refused", "Stuck",    "Draining", "Changing",
                                                            "Rebooting", "Waiting", "Outdated", "Planned",  "Applied"};

struct PoolNodeStatus {
  std::string node;
  NodeOutcome outcome = NodeOutcome::Outdated;
  std::string reason;    ///< A reason code, if there is one.
  std::string why;       ///< For people. Nodes that are alike have the same words.
  bool done = false;     ///< As `is_done` says.
  bool leaving = false;  ///< It has left the pool, and is being reverted.
  std::vector<AdvertisementStatus> advertisements;
};

struct PoolSummary {
  /// RolledOut, Planned, Progressing, Soaking, Paused, OutsideWindow, Stuck, Halted or Reverting.
  std::string phase;
  std::string message;
  std::vector<PoolNodeStatus> nodes;  ///< Worst first, and then by name.
  std::vector<AdvertisementTally> advertisements;

  [[nodiscard]] std::size_t count(NodeOutcome outcome) const;
  [[nodiscard]] std::size_t done() const;
};

PoolSummary summarise(const Pool& pool, const std::vector<PoolNode>& nodes, WallTime time);

inline std::string_view name_of(NodeOutcome outcome) { return outcome_names.at(static_cast<std::size_t>(outcome)); }

}  // namespace nodesmith
