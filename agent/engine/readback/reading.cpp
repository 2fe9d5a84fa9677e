#include "agent/engine/readback/reading.h"

#include <algorithm>

#include "base/secrets.h"
#include "render/formats/yaml.h"

namespace nodesmith {

extern const SettingReader kubelet_reader, containerd_reader, systemd_reader, kernel_reader;

namespace {

/// `readings` must be sorted by program.
void for_each_reader(Readings& readings, const std::function<void(const SettingReader&, std::span<Reading>)>& use) {
  // In the order of `Expectation::Of`.
  static constexpr std::array readers = {&kubelet_reader, &containerd_reader, &systemd_reader, &kernel_reader};
  const auto reader_of = [](const Reading& one) { return readers.at(static_cast<std::size_t>(one.wanted.of)); };
  for_each_run(readings, reader_of, [&](const SettingReader* reader, std::span<Reading> some) { use(*reader, some); });
}

}  // namespace

std::string Reading::shown(const std::optional<std::string>& value) const {
  if (!value) return "null";
  std::string masked = mask_secrets(*value);
  // A mask that has taken more than a part of a URL may have left no JSON.
  if (wanted.secret || masked != mask_urls(*value)) masked = json_string(secret_mask);
  return masked;
}

Problem Reading::problem(std::string_view tense) const {
  return {Reason::SettingOverridden, wanted.name,
          cat(join(owners, " and "), " wants ", wanted.value ? shown(wanted.value) : "it unset", ", but it ", tense,
              ' ', effective ? shown(effective) : "unset", source.empty() ? "" : cat(", by ", source)),
          why};
}

std::string changed_since_start(const Node& node, const UnitState& unit, const Strings& paths,
                                const Distribution& distribution) {
  const WallTime started = wall_now() - (now() - unit.started);
  const auto changed = std::ranges::find_if(paths, [&](const std::string& path) {
    return node.root.modified(path) > started &&
           !distribution.writes_at(Distribution::Generated::At::Start, node.root.follow(path).value_or(path));
  });
  return changed == paths.end() ? "" : *changed;
}

Readings predict_settings(const Ledger& ledger, const Facts& facts) {
  std::map<std::tuple<Expectation::Of, std::string, std::optional<std::string>>, Reading> sorted;
  for (const auto& [owner, record] : ledger.owners) {
    for (const auto& one : record.expectations)
      add_once(sorted.try_emplace({one.of, one.name, one.value}, Reading{one}).first->second.owners, owner);
  }
  Readings readings;
  for (auto& [key, reading] : sorted) readings.push_back(std::move(reading));
  for_each_reader(readings, [&](const SettingReader& reader, std::span<Reading> some) { reader.predict(facts, some); });
  return readings;
}

void read_back(const Node& node, const Facts& facts, Readings& readings) {
  if (node.live()) {
    for_each_reader(readings,
                    [&](const SettingReader& reader, std::span<Reading> some) { reader.ask(node, facts, some); });
    return;
  }
  for (auto& reading : readings) {
    if (reading.wins) reading.why = "a folder has no running programs";
  }
}

}  // namespace nodesmith
