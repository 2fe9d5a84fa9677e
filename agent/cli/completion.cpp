#include "agent/cli/completion.h"

#include <utility>

#include "base/architecture.h"

namespace nodesmith {
namespace {

class Candidates {
 public:
  explicit Candidates(std::string typed) : typed_(std::move(typed)) {}

  void add(const std::string& word, const std::string& about = "") {
    if (word.starts_with(typed_)) text_ += cat(word, about.empty() ? "" : "\t", about, '\n');
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string typed_;
  std::string text_;
};

const CLI::Option* option_with_value(const CLI::App& command, const std::string& word) {
  const CLI::Option* option = word.starts_with('-') ? command.get_option_no_throw(word) : nullptr;
  return option != nullptr && option->get_items_expected_max() > 0 ? option : nullptr;
}

/// By the name that the help gives to the value: a placeholder in capitals, or the choices themselves.
std::string values_of(const CLI::Option& option, const std::string& before, const std::string& typed) {
  const std::string type = option.get_type_name();
  if (type == "PATH" || type == "FILE") return ":files\n";
  if (type == "DIR") return ":folders\n";
  Candidates candidates(typed);
  for (const auto& choice : type == "ARCH" ? known_architectures() : split(type, '|')) {
    if (!choice.empty() && choice == lower(choice)) candidates.add(before + choice);
  }
  return candidates.text();
}

std::string next_words(const CLI::App& command, const std::string& typed) {
  Candidates candidates(typed);
  for (const CLI::App* one : command.get_subcommands({})) {
    if (is_shown(*one)) candidates.add(one->get_name(), one->get_description());
  }
  if (!typed.starts_with('-')) return candidates.text();
  for (const CLI::Option* option : command.get_options()) {
    for (const auto& name : option->get_lnames()) candidates.add("--" + name, option->get_description());
    for (const auto& name : option->get_snames()) candidates.add('-' + name, option->get_description());
  }
  return candidates.text();
}

}  // namespace

std::string completions(const CLI::App& app, const Strings& words) {
  const CLI::App* command = &app;
  const CLI::Option* waiting = nullptr;
  for (std::size_t at = 0; at + 1 < words.size(); ++at) {
    if (std::exchange(waiting, nullptr) != nullptr) continue;
    waiting = option_with_value(*command, words[at]);
    const auto named = command->get_subcommands([&](const CLI::App* one) { return one->get_name() == words[at]; });
    if (!named.empty()) command = named.front();
  }
  const std::string typed = words.empty() ? "" : words.back();
  if (waiting != nullptr) return values_of(*waiting, "", typed);
  const std::size_t equals = typed.find('=');
  const CLI::Option* joined =
      equals == std::string::npos ? nullptr : option_with_value(*command, typed.substr(0, equals));
  return joined != nullptr ? values_of(*joined, typed.substr(0, equals + 1), typed) : next_words(*command, typed);
}

}  // namespace nodesmith
