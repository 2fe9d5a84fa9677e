#include "agent/kube/pages.h"

#include "agent/kube/connection.h"

namespace nodesmith {

std::string page_path(const std::string& collection, const std::string& next) {
  // A Node is up to 50 KiB of text, and several times that once it is parsed.
  const std::string first = with_query(collection, "limit", "50");
  return next.empty() ? first : with_query(first, "continue", next);
}

bool is_page(const Json& body) {
  return body.contains("items") && !text_at(body, {"metadata", "resourceVersion"}).empty();
}

void take_items(Json& page, const std::function<void(Json&&)>& take) {
  if (items_at(page, {"items"}).empty()) return;
  std::string kind = text_at(page, {"kind"});
  if (kind.ends_with("List")) kind.erase(kind.rfind("List"));
  const std::string api_version = text_at(page, {"apiVersion"});
  for (Json& item : page["items"]) {
    if (!item.is_object()) continue;
    item.emplace("kind", kind);
    item.emplace("apiVersion", api_version);
    take(std::move(item));
  }
}

std::string object_key(const Json& object) {
  const std::string name_space = text_at(object, {"metadata", "namespace"});
  return cat(name_space, name_space.empty() ? "" : "/", text_at(object, {"metadata", "name"}));
}

}  // namespace nodesmith
