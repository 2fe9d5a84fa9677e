#include "agent/controller/class_writer.h"

#include "agent/pool/names.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

bool is_ours(const Json& object) {
  return text_at(object, {"metadata", "labels", names::managed_by}) == names::manager;
}

Json merge_patch(const Labels& present, const Labels& wanted) {
  Json patch = wanted;
  for (const auto& [key, value] : present) {
    if (!wanted.contains(key)) patch[key] = nullptr;
  }
  return patch;
}

/// For this version only, since a later one may be someone else's.
Json class_patch(const Json& object, const RuntimeClass& wanted) {
  const RuntimeClass present = runtime_class_from(object);
  Json patch = {{"metadata", {{"resourceVersion", at(object, {"metadata", "resourceVersion"})}}},
                {"overhead", nullptr}};
  if (!wanted.overhead.empty()) patch["overhead"]["podFixed"] = merge_patch(present.overhead, wanted.overhead);
  if (present.selector != wanted.selector)
    patch["scheduling"]["nodeSelector"] = merge_patch(present.selector, wanted.selector);
  return patch;
}

}  // namespace

ClassWriter::ClassWriter(KubeClient client, WatchCaches& caches)
    : client_(std::move(client)), classes_(&caches.add({names::classes_path})) {}

Strings ClassWriter::unused(const std::map<std::string, WantedClass>& wanted,
                            const std::vector<PoolNode>& nodes) const {
  Strings found;
  for (const auto& [name, object] : classes_->objects()) {
    if (is_ours(object) && !wanted.contains(name) && !leads_to_a_node(runtime_class_from(object), nodes))
      found.push_back(name);
  }
  return found;
}

Status ClassWriter::provide(const std::string& name, const RuntimeClass& wanted) {
  const auto found = classes_->objects().find(name);
  const bool exists = found != classes_->objects().end();
  if (exists) {
    const RuntimeClass present = runtime_class_from(found->second);
    if (!is_ours(found->second) || present == wanted || written_[name] == std::pair(wanted, present)) return {};
  }
  const auto result = exists ? client_.patch(cat(names::classes_path, '/', name), class_patch(found->second, wanted))
                             : client_.create(names::classes_path, runtime_class(name, wanted));
  // If someone else was first, the watch brings another pass.
  if (!result) return result.error().reason == Reason::ApiConflict ? Status() : Failure(result.error());
  log_step(cat(exists ? "update" : "create", " the RuntimeClass ", name));
  written_[name] = {wanted, runtime_class_from(*result)};
  classes_->offer(*result);
  return {};
}

Status ClassWriter::remove(const std::string& name) {
  TRY(client_.remove(cat(names::classes_path, '/', name)));
  log_step("delete the RuntimeClass " + name);
  written_.erase(name);
  return {};
}

}  // namespace nodesmith
