#include "agent/guard/undo_log.h"

#include "agent/guard/places.h"
#include "agent/guard/records_json.h"
#include "hostexec/durable.h"

namespace nodesmith {
namespace {

constexpr int format_version = 1;
constexpr std::array<std::string_view, 3> was_names = {"running", "stopped", "failing"};

std::string spare_name(const UndoLog& log, std::size_t index, std::string_view suffix) {
  return path_under(folder_of(log.files.at(index).path), cat(".nodesmith-", log.attempt.id, '-', index, suffix));
}

UndoLog log_from(const Json& json) {
  UndoLog log{json.at("attempt").get<Attempt>(), Duration(json.at("stepTimeoutMs").get<std::int64_t>()),
              json.at("switched").get<bool>()};
  for (const auto& file : json.at("files").get_ref<const Json::array_t&>()) {
    log.files.push_back(
        {path_from(file.at("path")), file.at("existed").get<bool>(), file.at("fingerprint").get<std::string>()});
  }
  log.new_folders = paths_from(json.at("newFolders"));
  log.spent_folders = paths_from(json.at("spentFolders"));
  json.at("reload").get_to(log.reload);
  for (const auto& unit : json.at("units").get_ref<const Json::array_t&>()) {
    log.units.push_back({unit.at("name").get<std::string>(),
                         static_cast<UndoLog::Unit::Was>(index_among(unit.at("was"), was_names)),
                         unit.at("restart").get<bool>(), paths_from(unit.at("staleState"))});
  }
  return log;
}

}  // namespace

std::string UndoLog::old_name(std::size_t index) const { return spare_name(*this, index, ".old"); }
std::string UndoLog::new_name(std::size_t index) const { return spare_name(*this, index, ".new"); }

std::string fingerprint_of(const FileState& state) {
  std::uint64_t hash = 0xCBF29CE484222325;  // FNV-1a
  for (const unsigned char byte : state.content) hash = (hash ^ byte) * 0x100000001B3;
  return state.exists() ? cat(hash) : "";
}

Result<std::optional<UndoLog>> read_undo_log(const NodeFiles& node, const std::string& path) {
  std::optional<UndoLog> log;
  if (const auto text = TRY(node.read(path))) {
    TRY(read_record(*text, path, format_version, [&](const Json& json) { log = log_from(json); }));
  }
  return log;
}

Status write_undo_log(const NodeRoot& root, const UndoLog& log) {
  Json json;
  json["version"] = format_version;
  json["attempt"] = log.attempt;
  json["stepTimeoutMs"] = log.step_timeout.count();
  json["switched"] = log.switched;
  json["newFolders"] = log.new_folders;
  json["spentFolders"] = log.spent_folders;
  json["reload"] = log.reload;
  json["files"] = json["units"] = Json::array();
  for (const auto& file : log.files)
    json["files"].push_back({{"path", file.path}, {"existed", file.existed}, {"fingerprint", file.fingerprint}});
  for (const auto& unit : log.units) {
    json["units"].push_back({{"name", unit.name},
                             {"was", was_names.at(static_cast<std::size_t>(unit.was))},
                             {"restart", unit.restart},
                             {"staleState", unit.stale_state}});
  }
  return replace_file(root, places::undo_log, FileState::file(print_json(json), 0600));
}

}  // namespace nodesmith
