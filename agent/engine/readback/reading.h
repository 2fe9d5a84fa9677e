// How each declared setting stands: what the node's files predict, and what its running programs say.
#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include "agent/engine/node/node.h"
#include "agent/engine/state/ledger.h"

namespace nodesmith {

struct Reading {
  enum class State : std::uint8_t { InEffect, Overridden, Unverified };
  static constexpr std::array<std::string_view, 3> state_names = {"InEffect", "Overridden", "Unverified"};

  Expectation wanted;
  Strings owners;
  bool wins = true;                      ///< By the files, after the next restart and boot.
  std::optional<std::string> effective;  ///< In JSON. Nothing if it is not set, or is not known.
  std::string source;                    ///< What decides it: a file, or a flag and where that is.
  State state = State::Unverified;
  std::string why;  ///< It is unverified or overridden, or does not win. It quotes no value.
  /// The unit that may not have read its files since they changed, if a restart of it is all that is needed.
  std::string stale_unit;

  /// `effective`, or the wanted value, in JSON and without credentials.
  [[nodiscard]] std::string shown(const std::optional<std::string>& value) const;
  /// That it is, or would be, overridden.
  [[nodiscard]] Problem problem(std::string_view tense) const;
};
using Readings = std::vector<Reading>;

/// Calls `use` with each run of neighbours that have the same `key_of`, after that key.
void for_each_run(std::span<Reading> readings, const auto& key_of, const auto& use) {
  for (auto first = readings.begin(); first != readings.end();) {
    const auto key = key_of(*first);
    const auto last = std::find_if(first, readings.end(), [&](const Reading& one) { return key_of(one) != key; });
    use(key, std::span(first, last));
    first = last;
  }
}

/// One program's settings. Neither function fails: what cannot be told stays `Unverified`, with why.
struct SettingReader {
  /// From `facts.files` alone: sets `wins`, `effective` and `source`, and `why` if it does not win.
  void (&predict)(const Facts& facts, std::span<Reading> readings);
  /// After `predict`, on a running node: sets `state`, and corrects the rest. It changes nothing on the node.
  void (&ask)(const Node& node, const Facts& facts, std::span<Reading> readings);
};

/// The first of `paths` that has changed since the unit's process started, other than by that start. Empty if none has.
std::string changed_since_start(const Node& node, const UnitState& unit, const Strings& paths,
                                const Distribution& distribution = {});

/// Those of all the ledger's owners, by program and name. Each is `Unverified`.
Readings predict_settings(const Ledger& ledger, const Facts& facts);

/// What the kubelet has for fields that nobody need want, each given as "a.b". Those that /configz gave are `InEffect`.
Result<Readings> read_kubelet_fields(const Node& node, const Strings& fields);

/// Has the running programs confirm or correct them. It does nothing for a folder.
void read_back(const Node& node, const Facts& facts, Readings& readings);

}  // namespace nodesmith
