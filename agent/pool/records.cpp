#include "agent/pool/records.h"

#include <algorithm>
#include <array>

namespace nodesmith {
namespace {

constexpr std::array<std::string_view, 7> report_states = {"Waiting", "Changing", "Rebooting", "Applied",
                                                           "Planned", "Refused",  "Failed"};
constexpr std::array<std::string_view, 3> turn_states = {"Draining", "Granted", "Failed"};

// One list of fields drives both directions. Unlike a node's own records, each may be absent, since agents and
// controllers of different releases meet here.
// clang-format off
void each_field(NodeReport& r, auto each) {
  each("revision", r.revision); each("applied", r.applied); each("turn", r.turn); each("after", r.after);
  each("changed", r.changed); each("needsDrain", r.needs_drain); each("needsReboot", r.needs_reboot);
  each("broken", r.broken); each("reason", r.reason); each("message", r.message); each("passing", r.passing);
  each("failing", r.failing); each("leaving", r.leaving);
}
void each_field(Turn& r, auto each) {
  each("id", r.id); each("profile", r.profile); each("revision", r.revision); each("since", r.since);
  each("drained", r.drained); each("reboot", r.reboot); each("startup", r.startup); each("retry", r.retry);
  each("reason", r.reason); each("message", r.message);
}
void each_field(RolloutMemory::Halt& r, auto each) {
  each("node", r.node); each("retry", r.retry); each("reason", r.reason); each("message", r.message);
}
void each_field(AdvertisementRecord& r, auto each) {
  each("profiles", r.profiles); each("why", r.why); each("enabling", r.enabling); each("ready", r.ready);
  each("shown", r.shown); each("passed", r.passed);
}
void each_field(AdvertisementRecord::SmokeFailure& r, auto each) {
  each("proof", r.proof); each("pod", r.pod); each("message", r.message); each("since", r.since);
  each("retry", r.retry);
}
// clang-format on

void read(const Json& json, std::string& text) { text = text_at(json, {}); }
void read(const Json& json, Labels& texts) { texts = texts_at(json, {}); }
void read(const Json& json, Strings& texts) {
  for (const auto& item : items_at(json, {})) texts.push_back(text_at(item, {}));
}
void read(const Json& json, bool& flag) { flag = flag_at(json, {}); }
void read(const Json& json, WallTime& time) { time = parse_utc(text_at(json, {})).value_or(WallTime()); }

template <class Record>
Record record_from(const Json& json) {
  Record record;
  each_field(record, [&](const char* name, auto& member) { read(at(json, {name}), member); });
  return record;
}

template <class Record>
Json json_of(Record record) {
  Json json = Json::object();
  each_field(record, [&]<class T>(const char* name, const T& member) {
    if constexpr (std::is_same_v<T, WallTime>) {
      json[name] = utc_text(member);
    } else if (member != T()) {
      json[name] = member;
    }
  });
  return json;
}

constexpr int format_version = 1;
/// Parts of a report are copied to the turn and the status, which must stay writable.
constexpr std::size_t longest_report = 4096;
constexpr std::size_t longest_advertisements = 8 * longest_report;

template <class Record, std::size_t count>
std::optional<Record> stateful_from(const std::string& text, const std::array<std::string_view, count>& states) {
  const Json json = json_from(text);
  const auto state = std::ranges::find(states, text_at(json, {"state"}));
  if (state == states.end()) return std::nullopt;
  auto record = record_from<Record>(json);
  record.state = static_cast<typename Record::State>(state - states.begin());
  return record;
}

template <class Record, std::size_t count>
std::string stateful_text(const Record& record, const std::array<std::string_view, count>& states) {
  Json json = json_of(record);
  json["state"] = states.at(static_cast<std::size_t>(record.state));
  json["version"] = format_version;
  return json_text(json);
}

}  // namespace

std::optional<NodeReport> report_from(const std::string& text) {
  return text.size() <= longest_report ? stateful_from<NodeReport>(text, report_states) : std::nullopt;
}

std::string report_text(const NodeReport& report) { return stateful_text(report, report_states); }

std::optional<Turn> turn_from(const std::string& text) { return stateful_from<Turn>(text, turn_states); }

std::string turn_text(const Turn& turn) { return stateful_text(turn, turn_states); }

std::map<std::string, AdvertisementRecord> advertisements_from(const std::string& text) {
  std::map<std::string, AdvertisementRecord> advertisements;
  const Json json = text.size() <= longest_advertisements ? json_from(text) : Json();
  for (const auto& entry : items_at(json, {"runtimes"})) {
    AdvertisementRecord& record = advertisements[text_at(entry, {"name"})] = record_from<AdvertisementRecord>(entry);
    if (const Json& failure = at(entry, {"failure"}); failure.is_object())
      record.failure = record_from<AdvertisementRecord::SmokeFailure>(failure);
  }
  return advertisements;
}

std::string advertisements_text(const std::map<std::string, AdvertisementRecord>& advertisements) {
  Json json = {{"version", format_version}};
  for (const auto& [name, record] : advertisements) {
    Json& entry = json["runtimes"].emplace_back(json_of(record));
    entry["name"] = name;
    if (record.failure) entry["failure"] = json_of(*record.failure);
  }
  return advertisements.empty() ? "" : json_text(json);
}

RolloutMemory::Halt halt_from(const Json& json) { return record_from<RolloutMemory::Halt>(json); }

Json halt_json(const RolloutMemory::Halt& halt) { return json_of(halt); }

}  // namespace nodesmith
