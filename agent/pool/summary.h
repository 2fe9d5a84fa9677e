// How a pool stands, in words: for the profile's status, the Nodes' conditions, the metrics and `pool status`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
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
  std::string why;       ///< For people, without the code. Nodes that are alike have the same words.
  bool done = false;     ///< As `is_done` says.
  bool leaving = false;  ///< It has left the pool, and is being reverted.
  std::vector<AdvertisementStatus> advertisements;
};

/// The first two are about the profile and not its nodes, so `summarise` never gives them.
enum class PoolPhase : std::uint8_t {
  Pending,
  Invalid,
  RolledOut,
  Planned,
  Progressing,
  Soaking,
  Paused,
  OutsideWindow,
  Stuck,
  Halted,
  Reverting
};
constexpr std::array<std::string_view, 11> pool_phase_names = {"Pending",     "Invalid", "RolledOut", "Planned",
                                                               "Progressing", "Soaking", "Paused",    "OutsideWindow",
                                                               "Stuck",       "Halted",  "Reverting"};

struct PoolSummary {
  PoolPhase phase = PoolPhase::Pending;
  std::optional<std::string> detail;  ///< What to say in place of the progress.
  std::vector<PoolNodeStatus> nodes;  ///< Worst first, and then by name.
  std::vector<AdvertisementTally> advertisements;

  [[nodiscard]] std::size_t count(NodeOutcome outcome) const;
  [[nodiscard]] std::size_t done() const;
  /// "2 of 5 nodes done"
  [[nodiscard]] std::string progress() const;
  [[nodiscard]] std::string message() const { return detail.value_or(progress()); }
};

PoolSummary summarise(const Pool& pool, const std::vector<PoolNode>& nodes, WallTime time);

inline std::string_view name_of(NodeOutcome outcome) { return outcome_names.at(static_cast<std::size_t>(outcome)); }
inline std::string_view name_of(PoolPhase phase) { return pool_phase_names.at(static_cast<std::size_t>(phase)); }

}  // namespace nodesmith
