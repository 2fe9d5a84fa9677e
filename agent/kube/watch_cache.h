// Local copies of Kubernetes objects, kept current by list and watch. There is one thread: they move only in `wait`.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "agent/kube/client.h"

namespace nodesmith {

struct Collection {
  std::string path;            ///< Of a collection, with any selectors.
  bool metadata_only = false;  ///< The server sends no more than that.
  bool optional = false;       ///< While the server has no such kind, there are no objects.
  /// Cuts an object down to what is needed. An update that leaves that as it is counts as no change. The name, the
  /// namespace and the resource version are always kept. Default: all but the managed fields.
  std::function<Json(const Json&)> keep;
};

class WatchCache {
 public:
  virtual ~WatchCache() = default;

  /// By "NAMESPACE/NAME", or by "NAME" for a kind that has no namespaces. They stay through an outage.
  [[nodiscard]] virtual const std::map<std::string, Json>& objects() const = 0;
  /// Why the objects may be behind: they have not been listed yet, or the last request has failed. It is
  /// ApiServerUnreachable as long as the server may only be starting.
  [[nodiscard]] virtual std::optional<Problem> trouble() const = 0;
  /// Takes in what a write has returned. No older version replaces it afterwards.
  virtual void offer(const Json& object) = 0;
};

class WatchCaches {
 public:
  explicit WatchCaches(KubeClient client);
  WatchCaches(const WatchCaches&) = delete;
  WatchCaches& operator=(const WatchCaches&) = delete;
  ~WatchCaches();

  /// It lasts as long as this, and is listed in the next `wait`.
  WatchCache& add(Collection spec);

  /// True once any watch cache's objects or trouble have changed. False at `until`, or when one of `descriptors` can be
  /// read. Even with no time left, it takes in what has arrived.
  bool wait(Moment until, const std::vector<int>& descriptors = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace nodesmith
