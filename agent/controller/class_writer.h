// Writes RuntimeClasses. One that lacks our managed-by label is never touched.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "agent/kube/watch_cache.h"
#include "agent/pool/runtime_classes.h"

namespace nodesmith {

class ClassWriter {
 public:
  ClassWriter(KubeClient client, WatchCaches& caches);

  [[nodiscard]] std::optional<Problem> trouble() const { return classes_->trouble(); }
  /// Ours that are not wanted, and lead to none of `nodes`.
  [[nodiscard]] Strings unused(const std::map<std::string, WantedClass>& wanted,
                               const std::vector<PoolNode>& nodes) const;

  Status provide(const std::string& name, const RuntimeClass& wanted);
  Status remove(const std::string& name);

 private:
  KubeClient client_;
  WatchCache* classes_;
  /// By name: what was last asked for, and what the API server made of it. It writes 0.25 as 250m.
  std::map<std::string, std::pair<RuntimeClass, RuntimeClass>> written_;
};

}  // namespace nodesmith
