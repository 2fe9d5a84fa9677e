// A watch cache's objects, and which wins when a list, an event and the result of a write disagree.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "agent/kube/watch_cache.h"

namespace nodesmith {

class ObjectStore {
 public:
  explicit ObjectStore(Collection spec) : spec_(std::move(spec)) {}

  /// Before the first page is asked for. The objects stay as they are until `end_list`.
  void begin_list();
  void add_listed(Json object);
  void end_list(const std::string& version);
  /// ADDED, MODIFIED, DELETED or BOOKMARK.
  void take_event(const std::string& type, Json object);
  void offer(Json object);

  [[nodiscard]] const Collection& spec() const { return spec_; }
  [[nodiscard]] const std::map<std::string, Json>& objects() const { return objects_; }
  /// Every change up to this resource version has been taken in.
  [[nodiscard]] const std::string& version() const { return version_; }
  /// Whether the objects have changed since the last call.
  bool take_changed() { return std::exchange(changed_, false); }

 private:
  [[nodiscard]] Json cut_down(Json object) const;
  void put(const std::string& key, Json kept);

  Collection spec_;
  std::map<std::string, Json> objects_;
  std::map<std::string, Json> listed_;           ///< A null stands for an object that we have already, to save memory.
  std::map<std::string, std::int64_t> offered_;  ///< The versions of those objects that are ahead of `version_`.
  std::string version_;
  bool changed_ = false;
};

}  // namespace nodesmith
