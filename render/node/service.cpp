#include "render/node/service.h"

#include <algorithm>
#include <span>

#include "render/node/unit_specifiers.h"
#include "render/node/unit_variables.h"

namespace nodesmith {
namespace {

struct Variables {
  Environment values;
  std::map<std::string, std::string> paths;  ///< Of the file that decides each.
};

Result<Variables> variables_for(const NodeFiles& files, Service& service) {
  Variables all;
  const auto parts = service.unit.parts();
  for (const auto& [name, variable] : TRY(variables_of(files, service.unit))) {
    all.values[name] = variable.is_literal ? variable.value : with_node_specifiers(variable.value, files);
    all.paths[name] = variable.source;
    if (std::ranges::find(parts, variable.source, &Unit::Part::path) == parts.end())
      add_once(service.environment_files, variable.source);
  }
  return all;
}

/// The last file that has the setting.
std::string file_with(const Unit& unit, std::string_view key) {
  std::string path;
  for (const Unit::Part* part : unit.parts()) {
    if (std::ranges::find(part->settings, key, &UnitSetting::key) != part->settings.end()) path = part->path;
  }
  return path;
}

using Words = std::vector<std::pair<std::string, WordSource>>;

/// Reads one service's command.
class CommandReader {
 public:
  CommandReader(const Variables& variables, std::string_view program) : variables_(&variables), program_(program) {}

  [[nodiscard]] Words placed(const std::vector<CommandWord>& words, const WordSource& line) const {
    Words all;
    for (const auto& [text, variable] : words) {
      const auto path = variables_->paths.find(variable);
      all.emplace_back(text, path == variables_->paths.end() ? line : WordSource{path->second, variable});
    }
    return all;
  }

  /// From the program on, through such as `env`, `numactl` and `sh -c`. Empty if it is not among them.
  [[nodiscard]] Words unwrapped(const Words& words) const {
    for (auto word = words.begin(); word != words.end(); ++word) {
      if (is_program(word->first)) return {word, words.end()};
      if (word == words.begin() || !is_among(std::prev(word)->first, {"-c", "-ec", "-lc"})) continue;
      if (Words inner = in_shell(word->first, word->second, {}); !inner.empty()) return inner;
    }
    return {};
  }

  /// The last command of a shell's text that starts the program. `arguments` stand for "$@".
  [[nodiscard]] Words in_shell(const std::string& text, const WordSource& source, const Words& arguments) const {
    std::string lines = replace_all(replace_all(text, "\\\n", " "), "%", "%%");
    for (const char* separator : {"&&", ";"}) lines = replace_all(lines, separator, "\n");
    Words found;
    for (const auto& line : split(lines, '\n')) {
      Words words;
      for (const auto& written : trim(line).starts_with('#') ? Strings() : split_unit_words(line)) {
        // Without quotes, a shell splits either form.
        const bool braced = written.starts_with("${") && written.find('}') == written.size() - 1;
        const auto filled =
            with_environment(braced ? '$' + written.substr(2, written.size() - 3) : written, variables_->values);
        std::ranges::copy(is_among(written, {"$@", "$*", "${@}"}) ? arguments : placed(filled, source),
                          std::back_inserter(words));
      }
      if (!words.empty() && words.front().first == "exec") words.erase(words.begin());
      if (!words.empty() && is_program(words.front().first)) found = std::move(words);
    }
    return found;
  }

 private:
  [[nodiscard]] bool is_program(const std::string& word) const {
    const std::string name = name_of(word);
    return name.starts_with(program_) && !word.starts_with('-') && !contains(word, "=") && !contains(word, " ") &&
           (name == program_ || word.starts_with('/')) && !name.ends_with(".sh") && !name.ends_with("-wrapper");
  }

  const Variables* variables_;
  std::string_view program_;
};

std::string flag_name(const std::string& word) { return word.starts_with("--") ? word.substr(0, word.find('=')) : ""; }

/// The running process tells what a script has added. Its other flags are as the files now give them.
Words with_running_flags(const Words& written, const Strings& running) {
  Words words = {{running.front(), {}}};
  Words added;
  bool is_known = false;
  for (const auto& word : std::span(running).subspan(1)) {
    const std::string name = flag_name(word);
    if (!name.empty())
      is_known = std::ranges::any_of(written, [&](const auto& one) { return flag_name(one.first) == name; });
    if (!is_known) added.emplace_back(word, WordSource());
  }
  if (!written.empty()) words.insert(words.end(), written.begin() + 1, written.end());
  words.insert(words.end(), added.begin(), added.end());
  return words;
}

/// Empty if the file is no script.
std::string text_of_script(const NodeFiles& files, const std::string& path) {
  // The daemon's own program is far too large to be read at each check.
  if (!path.starts_with('/') || files.stat(path).value_or(FileState()).length > (64U << 10U)) return "";
  std::string text = files.text(path);
  return text.starts_with("#!") ? text : "";
}

/// The last variable from a file that is split into words, or else the line itself.
WordSource room_in(const std::string& line, const WordSource& source, const Variables& variables,
                   const Service& service) {
  WordSource room = source;
  for (const auto& word : split_unit_words(line)) {
    const auto path = word.starts_with('$') ? variables.paths.find(word.substr(1)) : variables.paths.end();
    if (path != variables.paths.end() && is_among(path->second, service.environment_files))
      room = {path->second, path->first};
  }
  return room;
}

Result<Service> load_hosted_service(const NodeFiles& files, const std::string& unit, const Distribution::Part& part) {
  Service service{.unit = TRY(load_unit(files, unit)), .is_hosted = true};
  for (auto& [text, source] : TRY(part.command(files))) {
    service.command.push_back(std::move(text));
    service.sources.push_back({std::move(source)});
  }
  return service;
}

Result<Service> load_service(const Facts& facts, const std::string& unit, std::string_view program,
                             const Distribution::Part& part) {
  const NodeFiles& files = *facts.files;
  if (part.command) return load_hosted_service(files, unit, part);
  Service service{TRY(load_unit(files, unit))};
  const Variables variables = TRY(variables_for(files, service));
  const CommandReader reader(variables, program);
  // The words are split with each "%%" still doubled.
  const std::string line = with_name_specifiers(
      replace_all(with_node_specifiers(service.unit.value("ExecStart"), files), "%%", "%%%%"), unit);
  const WordSource source{file_with(service.unit, "ExecStart"), "ExecStart"};
  const Words written = reader.placed(command_words(line, variables.values), source);

  Words words = reader.unwrapped(written);
  const bool is_plain = !words.empty() && words.back() == written.back();
  const std::string first = written.empty() ? "" : (words.empty() ? written : words).front().first;
  if (const std::string text = text_of_script(files, first); !text.empty() || words.empty()) {
    Words passed = words.empty() ? written : words;
    Words inner = reader.in_shell(text, {first}, {passed.begin() + (passed.empty() ? 0 : 1), passed.end()});
    const Daemon* daemon = facts.running(program);
    if (!inner.empty() || words.empty()) service.script = first;
    if (!inner.empty()) words = std::move(inner);
    if (daemon != nullptr && (!service.script.empty() || words.empty()))
      words = with_running_flags(words, daemon->command);
  }
  if (is_plain && service.script.empty()) service.room = room_in(line, source, variables, service);
  for (auto& [text, from] : words) {
    service.command.push_back(std::move(text));
    service.sources.push_back(std::move(from));
  }
  return service;
}

}  // namespace

std::optional<std::string> Service::flag(const Strings& names) const {
  std::optional<std::string> value;
  for (std::size_t i = 1; i < command.size(); ++i) {
    const std::string& word = command[i];
    if (!word.starts_with('-')) continue;
    const std::size_t start = word.starts_with("--") ? 2 : 1;
    const auto equals = word.find('=');
    if (!is_among(word.substr(start, equals - start), names)) continue;
    if (equals != std::string::npos) {
      value = word.substr(equals + 1);
    } else if (i + 1 < command.size()) {
      value = command[++i];
    }
  }
  return value;
}

Result<Service> load_containerd_service(const Facts& facts) {
  return load_service(facts, facts.containerd_unit, "containerd", facts.distribution.containerd);
}
Result<Service> load_kubelet_service(const Facts& facts) {
  return load_service(facts, facts.kubelet_unit, "kubelet", facts.distribution.kubelet);
}

}  // namespace nodesmith
