// Elects one of several processes, with a Lease.
#pragma once

#include <optional>
#include <string>

#include "agent/kube/client.h"

namespace nodesmith {

class Leadership {
 public:
  /// No other running process may have the same `identity`.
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
  /// Why the last attempt to read or write the Lease has failed.
  [[nodiscard]] const std::optional<Problem>& trouble() const { return trouble_; }

 private:
  [[nodiscard]] std::string collection() const;
  [[nodiscard]] std::string path() const;
  [[nodiscard]] bool is_ours() const;
  Status contend();
  Status look();
  Status write();

  KubeClient client_;
  std::string name_space_;
  std::string name_;
  std::string identity_;
  Json lease_;            ///< As last seen. A null if there is none.
  std::string acquired_;  ///< The `acquireTime` of our term.
  Moment taken_until_;    ///< When someone else's claim expires.
  Moment safe_until_;     ///< Until when we may start a write.
  Moment due_;
  int term_ = 0;
  std::optional<Problem> trouble_;
};

}  // namespace nodesmith
