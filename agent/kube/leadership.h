// Elects one of several processes, with a Lease.
#pragma once

#include <string>

#include "agent/kube/client.h"

namespace nodesmith {

class Leadership {
 public:
  Leadership(KubeClient client, std::string name_space, std::string name, std::string identity);

  /// Whether this process leads, and will for long enough to make one more write. It takes or renews the Lease when
  /// that is due, and is cheap otherwise. Someone else's has expired when it has not changed for its duration, by our
  /// own clock.
  bool hold();
  /// When `hold` must be called again.
  [[nodiscard]] Moment next_due() const;
  /// Changes whenever someone else may have led in between.
  [[nodiscard]] int term() const;
  /// So that the next leader need not wait.
  void release();
};

}  // namespace nodesmith
