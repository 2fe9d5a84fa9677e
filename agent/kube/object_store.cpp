#include "agent/kube/object_store.h"

#include "agent/kube/pages.h"
#include "base/text.h"

namespace nodesmith {
namespace {

std::string version_of(const Json& object) { return text_at(object, {"metadata", "resourceVersion"}); }
std::int64_t as_number(const std::string& version) { return parse_integer(version).value_or(0); }
bool has_name(const Json& object) { return !text_at(object, {"metadata", "name"}).empty(); }

}  // namespace

Json ObjectStore::cut_down(Json object) const {
  if (spec_.metadata_only) {
    // What is offered must look like what the server sends.
    object = {{"apiVersion", "meta.k8s.io/v1"}, {"kind", "PartialObjectMetadata"}, {"metadata", object["metadata"]}};
  }
  if (!spec_.keep) {
    object["metadata"].erase("managedFields");
    return object;
  }
  Json kept = spec_.keep(object);
  if (!kept.is_object()) kept = Json::object();
  if (!kept["metadata"].is_object()) kept["metadata"] = Json::object();
  for (const char* field : {"name", "namespace", "resourceVersion"}) {
    if (const Json& value = at(object, {"metadata", field}); !value.is_null()) kept["metadata"][field] = value;
  }
  return kept;
}

void ObjectStore::put(const std::string& key, Json kept) {
  Json& held = objects_[key];
  held["metadata"]["resourceVersion"] = version_of(kept);  // That alone is no change.
  if (held == kept) return;
  held = std::move(kept);
  changed_ = true;
}

void ObjectStore::begin_list() {
  listed_.clear();
  // The list reflects every write so far. It must win even with lower versions, as after a restore of etcd.
  offered_.clear();
}

void ObjectStore::add_listed(Json object) {
  if (!has_name(object)) return;
  const std::string key = object_key(object);
  Json kept = cut_down(std::move(object));
  const auto held = objects_.find(key);
  listed_[key] = held != objects_.end() && held->second == kept ? Json() : std::move(kept);
}

void ObjectStore::end_list(const std::string& version) {
  version_ = version;
  std::erase_if(offered_, [&](const auto& offer) { return offer.second <= as_number(version); });
  const auto gone = [&](const auto& held) { return !listed_.contains(held.first) && !offered_.contains(held.first); };
  if (std::erase_if(objects_, gone) > 0) changed_ = true;
  for (auto& [key, kept] : listed_) {
    if (!kept.is_null() && !offered_.contains(key)) put(key, std::move(kept));
  }
  listed_.clear();
}

void ObjectStore::take_event(const std::string& type, Json object) {
  const std::string version = version_of(object);
  if (version.empty()) return;
  version_ = version;
  const std::int64_t reached = as_number(version);
  const std::string key = object_key(object);
  const auto offer = offered_.find(key);
  if (type != "BOOKMARK" && has_name(object) && (offer == offered_.end() || offer->second <= reached)) {
    offered_.erase(key);
    if (type != "DELETED") put(key, cut_down(std::move(object)));
    if (type == "DELETED" && objects_.erase(key) > 0) changed_ = true;
  }
  // An offer that the watch has passed in silence is outside the selectors.
  std::erase_if(offered_, [&](const auto& passed) {
    if (passed.second >= reached) return false;
    objects_.erase(passed.first);
    changed_ = true;
    return true;
  });
}

void ObjectStore::offer(Json object) {
  const std::int64_t version = as_number(version_of(object));
  // The watch has told of that version already, and perhaps of the object's deletion since.
  if (!has_name(object) || version <= as_number(version_)) return;
  const std::string key = object_key(object);
  if (const auto held = objects_.find(key); held != objects_.end() && as_number(version_of(held->second)) > version)
    return;
  offered_[key] = version;
  put(key, cut_down(std::move(object)));
}

}  // namespace nodesmith
