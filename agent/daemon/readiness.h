// An agent's checks of its profile's runtimes, from which the controller sets the ready labels.
#pragma once

#include <optional>
#include <string>

#include "agent/engine/node/node.h"
#include "agent/engine/state/ledger.h"
#include "agent/pool/model.h"
#include "render/runtimes/check.h"

namespace nodesmith {

class Readiness {
 public:
  Readiness(const Node& node, std::string owner) : node_(&node), owner_(std::move(owner)) {}

  /// Takes the owner's committed revision. The facts that are slow to find are found again for the next report.
  void follow(const Ledger& ledger);
  [[nodiscard]] const Strings& runtimes() const { return runtimes_; }
  /// Fills in `passing`, `failing` and `leaving`. It only reads files and asks systemd, so it may run often.
  void report_in(NodeReport& report, const Strings& leaving);

 private:
  Result<Checks> examine();

  const Node* node_;
  std::string owner_;
  Strings runtimes_;
  std::string revision_;
  Result<RuntimesSpec> spec_;
  std::optional<Facts> facts_;
};

}  // namespace nodesmith
