#include "agent/kube/json.h"

namespace nodesmith {

const Json& at(const Json& json, JsonPath path) {
  static const Json nothing;
  const Json* here = &json;
  for (const auto name : path) {
    const auto found = here->find(name);
    if (found == here->end()) return nothing;
    here = &*found;
  }
  return *here;
}

std::string text_at(const Json& json, JsonPath path) {
  const Json& value = at(json, path);
  return value.is_string() ? value.get<std::string>() : "";
}

std::int64_t number_at(const Json& json, JsonPath path) {
  const Json& value = at(json, path);
  return value.is_number_integer() ? value.get<std::int64_t>() : 0;
}

bool flag_at(const Json& json, JsonPath path) { return at(json, path) == true; }

const Json::array_t& items_at(const Json& json, JsonPath path) {
  static const Json::array_t none;
  const Json& value = at(json, path);
  return value.is_array() ? value.get_ref<const Json::array_t&>() : none;
}

std::map<std::string, std::string> texts_at(const Json& json, JsonPath path) {
  std::map<std::string, std::string> texts;
  const Json& value = at(json, path);
  if (!value.is_object()) return texts;
  for (const auto& [name, member] : value.get_ref<const Json::object_t&>()) {
    if (member.is_string()) texts.emplace(name, member.get<std::string>());
  }
  return texts;
}

Json json_from(std::string_view text) {
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) return {};
  return json;
}

std::string json_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace nodesmith
