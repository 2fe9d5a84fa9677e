// Kubernetes objects as JSON. Anyone may have written them, so nothing here throws, whatever their shape.
#pragma once

#include <nlohmann/json.hpp>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>

namespace nodesmith {

using Json = nlohmann::json;
using JsonPath = std::initializer_list<std::string_view>;

/// A null if there is nothing at `path`.
const Json& at(const Json& json, JsonPath path);
// Empty, zero or false if what is at `path` has another type.
std::string text_at(const Json& json, JsonPath path);
std::int64_t number_at(const Json& json, JsonPath path);
bool flag_at(const Json& json, JsonPath path);
const Json::array_t& items_at(const Json& json, JsonPath path);
/// The members that are strings.
std::map<std::string, std::string> texts_at(const Json& json, JsonPath path);

/// A null if `text` is not JSON.
Json json_from(std::string_view text);
/// On one line.
std::string json_text(const Json& json);

}  // namespace nodesmith
