// What the ledger, the undo log and the reports share of JSON.
#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "agent/guard/attempt.h"

namespace nodesmith {

using Json = nlohmann::json;
struct Job;

// nlohmann's conversions. Those that read throw, so they belong inside `read_record`.
void to_json(Json& json, const Problem& problem);
void to_json(Json& json, const Fault& fault);
void to_json(Json& json, const Attempt& attempt);
void from_json(const Json& json, Attempt& attempt);

/// The index of `json` among `names`. Throws if it is none of them.
std::size_t index_among(const Json& json, std::span<const std::string_view> names);
/// Throws unless `json` is a whole number in this range. nlohmann would wrap it around, or round it.
void check_number(const Json& json, std::int64_t least, std::uint64_t most);
template <class T>
T number_from(const Json& json, T least = std::numeric_limits<T>::min()) {
  check_number(json, static_cast<std::int64_t>(least), std::numeric_limits<T>::max());
  return json.get<T>();
}
/// Text, or for what is not UTF-8 a list of numbers.
std::string bytes_from(const Json& json);
/// Throws unless `path` is an absolute path that stays inside the node.
void check_path(const std::string& path);
/// Throws unless `name` can only name something in the folder that it is joined to.
void check_name(const std::string& name);
/// Throws unless its files stay in the folder that they are written to.
void check_job(const Job& job);

/// Indented, with a final newline.
std::string print_json(const Json& json);

/// Parses a stored record, and hands it to `read` if its version is at most `newest`. What `read` throws is damage.
Status read_record(const std::string& text, const std::string& path, int newest,
                   const std::function<void(const Json&)>& read);

}  // namespace nodesmith
