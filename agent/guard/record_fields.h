// Stored records as JSON. One list of each record's fields drives both directions, so that they cannot disagree:
//
//   void fields(Is<Record> auto& record, auto each) { each("name", record.name); }
//
// A field that a released format lacks is `each("name", record.name, Presence::Optional)`, and keeps its default.
// An enum has `names_of` instead, and a type with a form of its own has nlohmann's `to_json` and `from_json`.
#pragma once

#include <concepts>
#include <cstdint>
#include <vector>

#include "agent/guard/records_json.h"
#include "base/clock.h"

namespace nodesmith {

enum class Presence : std::uint8_t { Required, Optional };

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

template <class T>
concept HasOwnForm = std::is_arithmetic_v<T> || requires(const Json& json, T& value) { from_json(json, value); };

template <class T>
Json encode(const T& value) {
  if constexpr (HasOwnForm<T>) {
    return value;
  } else if constexpr (Is<T, std::string>) {
    return is_utf8(value) ? Json(value) : Json(std::vector<std::uint8_t>(value.begin(), value.end()));
  } else if constexpr (std::is_enum_v<T>) {
    return names_of(value).at(static_cast<std::size_t>(value));
  } else if constexpr (Is<T, Duration>) {
    return value.count();
  } else if constexpr (Is<T, Moment>) {
    return value.time_since_epoch().count();
  } else if constexpr (requires { value.has_value(); }) {
    return value ? encode(*value) : Json();
  } else if constexpr (requires { typename T::mapped_type; }) {
    Json json = Json::object();
    for (const auto& [key, item] : value) json[key] = encode(item);
    return json;
  } else if constexpr (requires { value.begin(); }) {
    Json json = Json::array();
    for (const auto& item : value) json.push_back(encode(item));
    return json;
  } else {
    Json json;
    fields(value, [&](const char* name, const auto& member, Presence /*any*/ = {}) { json[name] = encode(member); });
    return json;
  }
}

/// Throws, so it belongs inside `read_record`.
template <class T>
void decode(const Json& json, T& value) {
  if constexpr (std::is_integral_v<T> && !Is<T, bool>) {
    value = number_from<T>(json);
  } else if constexpr (HasOwnForm<T>) {
    json.get_to(value);
  } else if constexpr (Is<T, std::string>) {
    value = bytes_from(json);
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(index_among(json, names_of(value)));
  } else if constexpr (Is<T, Duration>) {
    value = Duration(number_from<std::int64_t>(json, 0));
  } else if constexpr (Is<T, Moment>) {
    value = Moment(Moment::duration(number_from<std::int64_t>(json)));
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) decode(item, value[key]);
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else {
    fields(value, [&](const char* name, auto& member, Presence presence = Presence::Required) {
      if (presence == Presence::Required || json.contains(name)) decode(json.at(name), member);
    });
  }
}

template <class T>
std::string print_record(const T& record, int version) {
  Json json = encode(record);
  json["version"] = version;
  return print_json(json);
}

/// `check` throws at what the types cannot rule out.
template <class T>
Result<T> parse_record(const std::string& text, const std::string& path, int newest,
                       void (*check)(const T&) = nullptr) {
  T record;
  TRY(read_record(text, path, newest, [&](const Json& json) {
    decode(json, record);
    if (check != nullptr) check(record);
  }));
  return record;
}

}  // namespace nodesmith
