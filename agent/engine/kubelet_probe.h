// Whether the kubelet is as well after a change as it was before: it stays up, answers, and reaches the API server.
#pragma once

#include <optional>
#include <string>

#include "agent/engine/lease.h"
#include "agent/engine/node.h"
#include "agent/engine/request.h"

namespace nodesmith {

class KubeletProbe {
 public:
  /// Notes how the kubelet is now. What it lacks already goes into `warnings`, and is not asked of it later.
  KubeletProbe(const Node& node, Facts facts, Timing timing, Problems& warnings);

  /// Takes at most `longest()`. With `wary`, a kubelet that was not restarted must prove that it stays up, too.
  Status check(bool wary, Problems& warnings) const;

  [[nodiscard]] Duration longest() const { return timing_.step + timing_.settle + 15s; }

  [[nodiscard]] bool was_up() const { return was_up_; }

 private:
  Status note(Problems& warnings);
  Status watch(bool wary, Problems& warnings) const;

  const Node* node_;
  Facts facts_;
  Timing timing_;
  Moment started_;
  bool was_up_ = false;
  bool answered_ = false;
  std::optional<LeaseReader> lease_;  ///< Only if the kubelet was renewing it.
};

}  // namespace nodesmith
