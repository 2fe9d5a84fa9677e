// containerd's settings. The daemon tells what it runs with only for its command line and for CRI. For the rest,
// `config dump` tells what the files mean, which counts if they are older than the daemon.
#include <algorithm>

#include "agent/engine/readback/containerd_answers.h"
#include "agent/engine/readback/reading.h"
#include "render/node/containerd_drop_ins.h"
#include "render/node/containerd_standing.h"

namespace nodesmith {
namespace {

void take_standing(Reading& reading, ConfigStanding standing) {
  reading.wins = standing.wins;
  reading.effective = std::move(standing.effective);
  reading.source = std::move(standing.source);
  reading.why = std::move(standing.why);
}

/// A setting that does not win may stand in a file that nothing imports, which then explains it best.
void name_unimported_files(const Facts& facts, const ContainerdSetup& setup, std::span<Reading> readings) {
  if (std::ranges::all_of(readings, &Reading::wins)) return;
  for (const auto& file : unimported_drop_ins(*facts.files, setup)) {
    std::map<TomlKey, std::string> values;
    for (const auto& [key, value] : file.leaves()) values[setting_of(key)] = toml_as_json(value);
    for (auto& reading : readings) {
      const auto value = values.find(reading.wanted.key);
      if (reading.wins || value == values.end() || value->second != reading.wanted.value) continue;
      reading.why = cat("nothing imports ", file.name(), ", which has it: ", imports_in_words(setup));
    }
  }
}

void predict_containerd(const Facts& facts, std::span<Reading> readings) {
  const auto setup = load_containerd(facts);
  const std::string rival = setup ? rival_runtime(facts, *setup) : "";
  for (auto& reading : readings) {
    const Expectation& wanted = reading.wanted;
    if (!setup) {
      // Preflight refuses a change that breaks the files, and says where.
      reading.why = cat(setup.error().place, " cannot be read");
    } else if (!rival.empty() && is_cri_key(wanted.key)) {
      take_standing(reading, {.source = "the kubelet's runtime endpoint",
                              .why = cat("the kubelet uses ", rival, ", so containerd's settings reach no pod")});
    } else {
      take_standing(reading, standing_of(*setup, wanted.key, wanted.value));
    }
  }
  if (setup && rival.empty()) name_unimported_files(facts, *setup, readings);
}

/// One look at the running containerd. It asks CRI once, and runs `config dump` at most once.
class ContainerdWitness {
 public:
  ContainerdWitness(const Node& node, const Facts& facts, const ContainerdSetup& setup, const UnitState& unit)
      : node_(&node), setup_(&setup), unit_(facts.containerd_unit), has_rival_(!rival_runtime(facts, setup).empty()) {
    const Daemon* daemon = facts.running("containerd");
    running_.command = daemon != nullptr ? daemon->command : setup.service.command;
    Strings paths;
    for (const auto& part : setup.parts) paths.push_back(part.file.name());
    if (const std::string changed = changed_since_start(node, unit, paths, facts.distribution); !changed.empty())
      doubt_ = cat(changed, " has changed since containerd started");
    if (!is_same_path(running_.flag({"config", "c"}).value_or(usual_config_toml), setup.path))
      doubt_ = cat("containerd was started with another config than ", setup.path);

    const auto socket = node.root.outside(running_.flag({"address", "a"}).value_or(setup.socket()));
    const auto status =
        socket ? node.cri->status(*socket, /*with_handlers=*/true).value_or(std::nullopt) : std::nullopt;
    serves_cri_ = status.has_value();
    if (status) config_ = json_from(status->config);
  }

  void judge(Reading& reading) {
    const TomlKey& setting = reading.wanted.key;
    if (has_rival_ && is_cri_key(setting)) {
      reading.state = Reading::State::Overridden;
    } else if (const auto flagged = standing_by_flag(running_, setting, reading.wanted.value)) {
      take_flag(reading, *flagged);
    } else if (is_cri_key(setting) && !serves_cri_) {
      leave_open(reading, "containerd does not answer over CRI");
    } else if (!ask_daemon(reading)) {
      ask_files(reading);
    }
  }

 private:
  static Agreement compare(const Reading& reading, const ContainerdAnswer& answer) {
    return agreement_of(reading.wanted.key, reading.wanted.value, answer);
  }

  static void take_value(Reading& reading, const ContainerdAnswer& answer) {
    reading.state = Reading::State::Overridden;
    reading.effective = answer.value.is_null() ? std::nullopt : std::optional(json_text(answer.value));
  }

  void confirm(Reading& reading) const {
    // The daemon echoes an option that runc's shim then drops.
    const TomlKey& setting = reading.wanted.key;
    if (setting.size() > 6 && setting[5] == "options" && setup_->judge(setting).kind != KeyVerdict::Kind::Read)
      return leave_open(reading, "containerd does not tell whether runc's shim knows this option");
    reading.state = Reading::State::InEffect;
    if (!reading.wins || !reading.effective) reading.effective = reading.wanted.value;
  }

  void leave_open(Reading& reading, const std::string& why) const {
    reading.state = Reading::State::Unverified;
    if (!reading.wins) return;
    reading.why = doubt_.empty() ? why : doubt_;
    if (!doubt_.empty()) reading.stale_unit = unit_;
  }

  void mark_stale(Reading& reading) const {
    reading.source = "the running containerd";
    reading.why = "its files are right, but it has not been restarted with them";
    reading.stale_unit = unit_;
  }

  void take_flag(Reading& reading, const ConfigStanding& flagged) const {
    reading.state = flagged.wins ? Reading::State::InEffect : Reading::State::Overridden;
    reading.effective = flagged.effective;
    if (!flagged.wins && reading.wins) mark_stale(reading);
    reading.source = flagged.source;
  }

  /// Whether its status settles it.
  bool ask_daemon(Reading& reading) {
    const ContainerdAnswer answer = answer_in_status(config_, reading.wanted.key);
    const Agreement agreement = compare(reading, answer);
    if (agreement == Agreement::Same) confirm(reading);
    if (agreement != Agreement::Different) return agreement == Agreement::Same;
    take_value(reading, answer);
    if (!reading.wins) return true;
    if (compare(reading, answer_in_dump(dump(), reading.wanted.key)) == Agreement::Different) {
      blame_files(reading);
    } else {
      mark_stale(reading);
    }
    return true;
  }

  void ask_files(Reading& reading) {
    if (dump().is_null()) return leave_open(reading, "containerd config dump gives no answer");
    const ContainerdAnswer answer = answer_in_dump(dump(), reading.wanted.key);
    const Agreement agreement = compare(reading, answer);
    if (agreement == Agreement::Different) {
      take_value(reading, answer);
      if (reading.wins) blame_files(reading);
    } else if (agreement == Agreement::Same && doubt_.empty()) {
      confirm(reading);
    } else {
      leave_open(reading, "containerd config dump does not show it as it is written");
    }
  }

  /// The model is wrong.
  static void blame_files(Reading& reading) {
    reading.source = "containerd config dump";
    reading.why =
        reading.effective ? "containerd makes another value of its files" : "this containerd does not read the key";
  }

  /// Null if there is none. What the program prints otherwise may quote the files, so it is not kept.
  const Json& dump() {
    if (dump_) return *dump_;
    Json& parsed = dump_.emplace();
    // At a missing import it stops reading, and reports no error.
    if (setup_->service.command.empty() || !setup_->missing_imports.empty()) return parsed;
    const Finished finished =
        node_->run({.arguments = {setup_->service.command.front(), "--config", setup_->path, "config", "dump"},
                    .working_folder = "/",
                    .is_query = true});
    const auto file = TomlFile::parse(finished.succeeded() ? finished.output : "", "");
    if (const auto whole = file ? file->canonical({}) : std::nullopt) parsed = json_from(toml_as_json(*whole));
    return parsed;
  }

  const Node* node_;
  const ContainerdSetup* setup_;
  std::string unit_;
  bool has_rival_;
  Service running_;
  std::string doubt_;  ///< Why the daemon may not run with what its files say.
  bool serves_cri_ = false;
  Json config_;
  std::optional<Json> dump_;
};

void ask_running_containerd(const Node& node, const Facts& facts, std::span<Reading> readings) {
  const auto setup = load_containerd(facts);
  if (!setup) return;
  const auto unit = node.systemd->state(facts.containerd_unit);
  if (!unit || !unit->running()) {
    for (auto& reading : readings) {
      if (reading.wins) reading.why = unit ? "containerd is not running" : "systemd does not answer";
    }
    return;
  }
  ContainerdWitness witness(node, facts, *setup, *unit);
  for (auto& reading : readings) witness.judge(reading);
}

}  // namespace

extern const SettingReader containerd_reader{predict_containerd, ask_running_containerd};

}  // namespace nodesmith
