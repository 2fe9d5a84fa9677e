// The ledger as JSON. One list of each record's fields drives both directions, so that they cannot disagree.
#include <stdexcept>

#include "agent/engine/ledger.h"
#include "agent/guard/places.h"
#include "agent/guard/records_json.h"
#include "base/clock.h"
#include "base/digest.h"

namespace nodesmith {
namespace {

constexpr int format_version = 1;
constexpr std::array<std::string_view, 3> kind_names = {"absent", "file", "link"};

template <class T, class Record>
concept Is = std::same_as<std::remove_const_t<T>, Record>;

// clang-format off
void fields(Is<Effects> auto& r, auto each) { each("reload", r.reload); each("restart", r.restart); }
void fields(Is<Outcome> auto& r, auto each) { each("succeeded", r.succeeded); each("text", r.text); }
void fields(Is<HealthCheck> auto& r, auto each) { each("command", r.command); each("timeoutMs", r.timeout); }
void fields(Is<TomlUndo::Patch> auto& r, auto each) { each("before", r.before); each("after", r.after); }
void fields(Is<RevisionRecord> auto& r, auto each) {
  each("documents", r.documents); each("serial", r.serial); each("expressions", r.expressions);
}
void fields(Is<OwnerRecord> auto& r, auto each) {
  each("revision", r.revision); each("documents", r.documents); each("earlier", r.earlier);
  each("rolledBackFrom", r.rolled_back_from); each("applied", r.applied); each("serial", r.serial);
  each("expressions", r.expressions); each("bootId", r.boot_id); each("scripts", r.scripts);
  each("healthChecks", r.health_checks);
}
void fields(Is<FileRecord> auto& r, auto each) {
  each("owners", r.owners); each("original", r.original); each("sha256", r.wanted.content);
  each("link", r.wanted.is_link); each("mode", r.wanted.mode); each("uid", r.wanted.uid); each("gid", r.wanted.gid);
  each("effects", r.wanted.effects); each("freeForm", r.wanted.free_form);
}
void fields(Is<KeyRecord> auto& r, auto each) {
  each("owners", r.owners); each("key", r.key); each("value", r.value); each("secret", r.secret);
  each("effects", r.effects); each("original", r.undo.original); each("patches", r.undo.patches);
}
void fields(Is<SharedRecord> auto& r, auto each) {
  each("keys", r.keys); each("seed", r.seed); each("originalMode", r.original_mode);
}
void fields(Is<Ledger> auto& r, auto each) {
  each("owners", r.owners); each("files", r.files); each("shared", r.shared); each("folders", r.folders);
  each("history", r.history);
}
// clang-format on

template <class T>
concept Plain = std::is_arithmetic_v<T> || Is<T, std::string> || Is<T, Attempt>;

template <class T>
Json encode(const T& value) {
  if constexpr (Plain<T>) {
    return value;
  } else if constexpr (Is<T, Duration>) {
    return value.count();
  } else if constexpr (Is<T, FileState>) {
    const bool text = is_utf8(value.content);
    return {{"kind", kind_names.at(static_cast<std::size_t>(value.kind))},
            {text ? "text" : "base64", text ? value.content : base64(value.content)},
            {"mode", value.mode},
            {"uid", value.uid},
            {"gid", value.gid}};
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
    fields(value, [&](const char* name, const auto& member) { json[name] = encode(member); });
    return json;
  }
}

FileState file_from(const Json& json) {
  const auto content =
      json.contains("base64") ? from_base64(json.at("base64").get<std::string>()) : json.at("text").get<std::string>();
  if (!content) throw std::invalid_argument("an original is not base64");
  return {static_cast<FileState::Kind>(index_among(json.at("kind"), kind_names)), *content,
          json.at("mode").get<unsigned>(), json.at("uid").get<std::uint32_t>(), json.at("gid").get<std::uint32_t>()};
}

template <class T>
void decode(const Json& json, T& value) {
  if constexpr (Plain<T>) {
    json.get_to(value);
  } else if constexpr (Is<T, Duration>) {
    value = Duration(json.get<std::int64_t>());
  } else if constexpr (Is<T, FileState>) {
    value = file_from(json);
  } else if constexpr (requires { value.has_value(); }) {
    if (!json.is_null()) decode(json, value.emplace());
  } else if constexpr (requires { typename T::mapped_type; }) {
    for (const auto& [key, item] : json.get_ref<const Json::object_t&>()) decode(item, value[key]);
  } else if constexpr (requires { value.begin(); }) {
    for (const auto& item : json.get_ref<const Json::array_t&>()) decode(item, value.emplace_back());
  } else {
    fields(value, [&](const char* name, auto& member) { decode(json.at(name), member); });
  }
}

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

/// A resource with no owner would be taken for one to remove.
void check_owners(const Ledger& ledger, const std::string& path, const Strings& owners) {
  require(!owners.empty(), cat(path_from(path), " has no owner"));
  for (const auto& owner : owners)
    require(ledger.owners.contains(owner), cat(path, " belongs to the unknown owner ", owner));
}

void check(const Ledger& ledger) {
  for (const auto& [path, file] : ledger.files) check_owners(ledger, path, file.owners);
  for (const auto& [path, shared] : ledger.shared) {
    for (const auto& key : shared.keys) {
      check_owners(ledger, path, key.owners);
      require(!key.key.empty(), cat(path, " has a key with no name"));
    }
  }
  for (const auto& [name, owner] : ledger.owners) {
    for (const auto& one : owner.health_checks) require(!one.command.empty(), cat(name, " has an empty health check"));
  }
  paths_from(ledger.folders);
}

}  // namespace

std::string print_ledger(const Ledger& ledger) {
  Json json = encode(ledger);
  json["version"] = format_version;
  return print_json(json);
}

Result<Ledger> parse_ledger(const std::string& text) {
  Ledger ledger;
  TRY(read_record(text, places::ledger, format_version, [&](const Json& json) {
    decode(json, ledger);
    check(ledger);
  }));
  for (auto& [path, file] : ledger.files) file.wanted.path = path;
  return ledger;
}

}  // namespace nodesmith
