// Who gets the next turn. Pure: the controller writes the difference.
#pragma once

#include <cstdint>

#include "agent/pool/model.h"

namespace nodesmith {

/// The fleet as the controller wants it. The pools' memory must be stored before any node is. Each node's part is
/// written only to the version of it that was seen, and any of those writes may fail: no grant here counts on one.
Fleet decide(Fleet fleet, WallTime time);

/// Why a node that wants a turn gets none, or `None`.
enum class Hindrance : std::uint8_t { None, Halted, Paused, Unreachable, OtherTurn, NoDrain, Window, Canary, Budget };

/// How much room a pool has for further turns.
class Pacing {
 public:
  Pacing(const Pool& pool, const std::vector<PoolNode>& nodes, WallTime time);

  [[nodiscard]] bool wants_turn(const PoolNode& node) const;
  [[nodiscard]] Hindrance hindrance(const PoolNode& node) const;
  void count(const Turn& turn);

 private:
  const Pool* pool_;
  bool window_is_open_;
  std::size_t budget_ = 0;
  std::size_t turns_ = 0;
  std::size_t trials_ = 0;  ///< The turns that may yet give a canary.
  bool revert_has_failed_ = false;
};

/// It has the pool's revision, with any reboot that the pool will give it; or has planned it, where that is all.
bool is_done(const Pool& pool, const PoolNode& node);

}  // namespace nodesmith
