#include "agent/guard/records_json.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "agent/guard/job.h"

namespace nodesmith {

void to_json(Json& json, const Problem& problem) {
  json["reason"] = about(problem.reason).name;
  json["place"] = problem.place;
  json["message"] = problem.message;
  json["hint"] = problem.hint;
}

void to_json(Json& json, const Fault& fault) {
  json = fault.problem;
  json["step"] = fault.step;
  json["log"] = fault.log;
}

void to_json(Json& json, const Attempt& attempt) {
  json["id"] = attempt.id;
  json["time"] = attempt.time;
  json["bootId"] = attempt.boot_id;
  json["action"] = name_of(attempt.action);
  json["input"] = attempt.input;
  json["owners"] = attempt.owners;
  json["files"] = attempt.files;
  json["restarts"] = attempt.restarts;
  json["scripts"] = attempt.scripts;
  json["others"] = attempt.others;
  if (!attempt.copies.empty()) json["copies"] = attempt.copies;
  if (!attempt.left.empty()) json["left"] = attempt.left;
  json["outcome"] = name_of(attempt.ending);
  json["error"] = attempt.fault ? Json(*attempt.fault) : Json();
}

void from_json(const Json& json, Attempt& attempt) {
  json.at("id").get_to(attempt.id);
  json.at("time").get_to(attempt.time);
  json.at("bootId").get_to(attempt.boot_id);
  attempt.action = static_cast<Action>(index_among(json.at("action"), action_names));
  json.at("input").get_to(attempt.input);
  json.at("owners").get_to(attempt.owners);
  json.at("files").get_to(attempt.files);
  json.at("restarts").get_to(attempt.restarts);
  json.at("scripts").get_to(attempt.scripts);
  json.at("others").get_to(attempt.others);
  attempt.copies = json.value("copies", Strings());
  attempt.left = json.value("left", Strings());
  attempt.ending = static_cast<Ending>(index_among(json.at("outcome"), ending_names));
  if (const Json& error = json.at("error"); !error.is_null()) {
    const auto text = [&](const char* key) { return error.at(key).get<std::string>(); };
    attempt.fault = {{reason_named(text("reason")), text("place"), text("message"), text("hint")},
                     text("step"),
                     error.at("log").get<Strings>()};
  }
}

std::size_t index_among(const Json& json, std::span<const std::string_view> names) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  if (found == names.end()) throw std::invalid_argument(cat(json.dump(), " is not a known value"));
  return static_cast<std::size_t>(found - names.begin());
}

void check_number(const Json& json, std::int64_t least, std::uint64_t most) {
  const bool fits = json.is_number_unsigned() ? json.get<std::uint64_t>() <= most
                                              : json.is_number_integer() && json.get<std::int64_t>() >= least;
  if (fits) return;
  // Anything but a number may be a password.
  const std::string found = json.is_number() ? json.dump() : cat("a value of the type ", json.type_name());
  throw std::invalid_argument(cat(found, " stands where a whole number from ", least, " to ", most, " belongs"));
}

std::string bytes_from(const Json& json) {
  if (!json.is_array() || json.empty()) return json.get<std::string>();
  std::string bytes;
  for (const auto& byte : json) bytes += static_cast<char>(number_from<std::uint8_t>(byte));
  return bytes;
}

void check_path(const std::string& path) {
  if (!path.starts_with('/') || is_among("..", split(path, '/')) || contains(path, {"\0", 1}))
    throw std::invalid_argument(cat('"', escaped(path), "\" is not an absolute path"));
}

void check_name(const std::string& name) {
  if (is_among(name, {"", ".", ".."}) || contains(name, "/") || contains(name, {"\0", 1}))
    throw std::invalid_argument(cat('"', escaped(name), "\" cannot be the name of a file"));
}

void check_job(const Job& job) {
  for (const auto& [name, content] : job.files) check_name(name);
}

std::string print_json(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'; }

Status read_record(const std::string& text, const std::string& path, int newest,
                   const std::function<void(const Json&)>& read) {
  const auto damaged = [&](std::string_view cause) {
    return fail(Reason::LedgerDamaged, path, cat("it is damaged: ", cause),
                "it records how to put this node back, so repair it or restore a copy; nothing is changed until then");
  };
  try {
    const Json json = Json::parse(text);
    const Json& version = json.at("version");
    if (!version.is_number_unsigned() || version == 0) return damaged("its version is not a number from 1");
    if (std::cmp_greater(version.get<std::uint64_t>(), newest)) {
      return fail(Reason::LedgerTooNew, path,
                  cat("it has version ", version.dump(), ", and this nodesmith reads up to ", newest),
                  "use the release that wrote it, or a later one");
    }
    read(json);
    return {};
  } catch (const Json::parse_error& error) {
    // The library's message quotes the text, which may be a password.
    return damaged(cat("it stops being JSON at byte ", error.byte));
  } catch (const std::exception& error) {
    const std::string_view cause = error.what();
    return damaged(cause.starts_with('[') ? cause.substr(cause.find("] ") + 2) : cause);
  }
}

}  // namespace nodesmith
