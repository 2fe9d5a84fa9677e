#include "agent/pool/runtime_classes.h"

#include <algorithm>

#include "agent/pool/names.h"

namespace nodesmith {

std::map<std::string, WantedClass> wanted_classes(const Fleet& fleet) {
  std::map<std::string, WantedClass> wanted;
  for (const auto& [name, pool] : fleet.pools) {
    for (const auto& revision : pool.revisions_in_use(fleet.nodes)) {
      if (!pool.advertisements.contains(revision)) continue;
      for (const Advertisement& advertisement : pool.advertisements.at(revision)) {
        if (advertisement.handler.empty()) continue;
        wanted.emplace(
            advertisement.handler,
            WantedClass{name, {advertisement.handler, advertisement.overhead, advertisement.class_selector}});
        if (has_smoke_class(advertisement))
          wanted.emplace(names::smoke_class(advertisement.handler),
                         WantedClass{name, {advertisement.handler, advertisement.overhead}});
      }
    }
  }
  return wanted;
}

bool leads_to_a_node(const RuntimeClass& spec, const std::vector<PoolNode>& nodes) {
  return !spec.selector.empty() && std::ranges::any_of(nodes, [&](const PoolNode& node) {
    return std::ranges::includes(node.labels, spec.selector);
  });
}

Json runtime_class(const std::string& name, const RuntimeClass& spec) {
  Json object = {{"apiVersion", "node.k8s.io/v1"},
                 {"kind", "RuntimeClass"},
                 {"metadata", {{"name", name}, {"labels", {{names::managed_by, names::manager}}}}},
                 {"handler", spec.handler}};
  if (!spec.overhead.empty()) object["overhead"]["podFixed"] = spec.overhead;
  if (!spec.selector.empty()) object["scheduling"]["nodeSelector"] = spec.selector;
  return object;
}

RuntimeClass runtime_class_from(const Json& object) {
  return {text_at(object, {"handler"}), texts_at(object, {"overhead", "podFixed"}),
          texts_at(object, {"scheduling", "nodeSelector"})};
}

}  // namespace nodesmith
