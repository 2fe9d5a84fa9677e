#include "agent/kube/conditions.h"

namespace nodesmith {

const Json& condition_in(const Json& object, std::string_view type) {
  static const Json none;
  for (const auto& condition : items_at(object, {"status", "conditions"})) {
    if (text_at(condition, {"type"}) == type) return condition;
  }
  return none;
}

Json condition_for(const Json& object, const std::string& type, bool holds, std::string_view reason,
                   const std::string& message, WallTime time) {
  const Json& last = condition_in(object, type);
  const std::string status = holds ? "True" : "False";
  return {{"type", type},
          {"status", status},
          {"reason", reason},
          {"message", message},
          {"lastTransitionTime",
           text_at(last, {"status"}) == status ? text_at(last, {"lastTransitionTime"}) : utc_text(time)}};
}

}  // namespace nodesmith
