#include "agent/cli/options.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace nodesmith {

void add_choice(CLI::App& command, const std::string& name, const Strings& words,
                const std::function<void(std::size_t)>& take, const std::string& about) {
  const auto read = [=](const std::string& given) {
    const auto found = std::ranges::find(words, lower(given));
    if (found == words.end()) throw CLI::ValidationError(name, cat('"', given, "\" is not one of ", join(words, ", ")));
    take(static_cast<std::size_t>(found - words.begin()));
  };
  command.add_option_function<std::string>(name, read, about)->type_name(join(words, "|"));
}

void add_duration(CLI::App& command, const std::string& name, Duration& duration, Duration least,
                  const std::string& about) {
  const auto read = [name, least, &duration](const std::string& given) {
    duration = parse_duration(given).value_or(-1ms);
    if (duration < least)
      throw CLI::ValidationError(name,
                                 cat("expected a duration such as 30s or 5m, of at least ", duration_text(least)));
  };
  command.add_option_function<std::string>(name, read, cat(about, " (default ", duration_text(duration), ')'))
      ->type_name("DURATION");
}

CLI::Option& add_documents(CLI::App& command, Strings& paths) {
  return *command
              .add_option("-f,--filename", paths,
                          "A file of YAML or JSON documents, a *.sh script, a folder of them, or -")
              ->type_name("PATH");
}

void add_reporting(CLI::App& command, Arguments& arguments) {
  add_choice(
      command, "-o,--output", {"text", "json"}, [&](std::size_t index) { arguments.json = index == 1; },
      "The report's form");
  add_choice(
      command, "--color", {"never", "always", "auto"},
      [&](std::size_t index) { arguments.colour = index == 2 ? colour_by_default() : index == 1; }, "Default: auto");
}

bool colour_by_default() {
  const char* no_colour = std::getenv("NO_COLOR");
  return isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0');
}

void require_known(const CLI::App& parent, const std::string& word) {
  Strings names;
  for (const CLI::App* command : parent.get_subcommands({})) names.push_back(command->get_name());
  if (word.starts_with('-') || is_among(word, names)) return;
  const std::string guess = did_you_mean(word, names);
  throw CLI::ValidationError(cat("There is no command \"", word, '"', guess.empty() ? "." : ": ", guess));
}

}  // namespace nodesmith
