// The pages of a list.
#pragma once

#include <functional>
#include <string>

#include "agent/kube/json.h"

namespace nodesmith {

/// `next` is empty for the first page, and otherwise the `metadata.continue` of the one before.
std::string page_path(const std::string& collection, const std::string& next);

/// Whether it can be trusted to say what does not exist.
bool is_page(const Json& body);

/// Moves each item out, with the `kind` and `apiVersion` that built-in kinds lack in a list.
void take_items(Json& page, const std::function<void(Json&&)>& take);

/// "NAMESPACE/NAME", or "NAME" for a kind that has no namespaces.
std::string object_key(const Json& object);

}  // namespace nodesmith
