// What the ledger, the undo log and the reports share of JSON.
#pragma once

#include <nlohmann/json.hpp>

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "agent/guard/attempt.h"

namespace nodesmith {

using Json = nlohmann::json;

// nlohmann's conversions. Those that read throw, so they belong inside `read_record`.
void to_json(Json& json, const Problem& problem);
void to_json(Json& json, const Fault& fault);
void to_json(Json& json, const Attempt& attempt);
void from_json(const Json& json, Attempt& attempt);

/// The index of `json` among `names`. Throws if it is none of them.
std::size_t index_among(const Json& json, std::span<const std::string_view> names);
/// Text, or for what is not UTF-8 a list of numbers.
std::string bytes_from(const Json& json);
/// Throws unless `path` is an absolute path that stays inside the node.
void check_path(const std::string& path);

/// Indented, with a final newline.
std::string print_json(const Json& json);

/// Parses a stored record, and hands it to `read` if its version is at most `newest`. What `read` throws is damage.
Status read_record(const std::string& text, const std::string& path, int newest,
                   const std::function<void(const Json&)>& read);

}  // namespace nodesmith
