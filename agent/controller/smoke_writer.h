// Creates and deletes smoke pods, in the controller's namespace.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "agent/kube/watch_cache.h"
#include "agent/pool/smoke.h"

namespace nodesmith {

class SmokeWriter {
 public:
  SmokeWriter(KubeClient client, WatchCaches& caches, std::string name_space);

  [[nodiscard]] std::optional<Problem> trouble() const { return pods_->trouble(); }
  [[nodiscard]] SmokePods pods() const;
  /// Whether there was nothing to write. `profiles` are by name; each pod is owned by its own.
  Result<bool> write(const SmokePlan& plan, const std::map<std::string, Json>& profiles);

 private:
  struct Refusal {
    std::string words;
    Moment next_try;
  };

  Status start(const SmokeOrder& order, const Json& profile);

  KubeClient client_;
  std::string name_space_;
  std::string path_;
  WatchCache* pods_;
  std::map<SmokeSlot, Refusal> refusals_;
};

}  // namespace nodesmith
