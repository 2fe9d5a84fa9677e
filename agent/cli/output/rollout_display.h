// Shows rollouts as they go.
#pragma once

#include <vector>

#include "agent/cli/output/pool_view.h"

namespace nodesmith {

class RolloutDisplay {
 public:
  /// With `redraws`, bars on the terminal. Without, a line in the log for each change.
  explicit RolloutDisplay(bool redraws) : redraws_(redraws) {}

  void show(const std::vector<PoolView>& pools);
  /// Takes the bars away, so that something else can be printed.
  void clear();

 private:
  bool redraws_;
  Strings shown_;
};

}  // namespace nodesmith
