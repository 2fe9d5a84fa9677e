#include "agent/cli/command_line.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <set>
#include <utility>

#include "agent/cli/completion.h"
#include "agent/cli/output/text.h"

namespace nodesmith {
namespace {

Strings command_names(const CLI::App& parent) {
  Strings names;
  for (const CLI::App* command : parent.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

/// Throws, with a guess, if a word that stands where a command should is neither that nor an option.
void require_known_commands(const CLI::App& app, const Strings& words) {
  const CLI::App* parent = &app;
  for (const auto& word : words) {
    const Strings names = command_names(*parent);
    if (names.empty() || word.starts_with('-')) return;
    if (!is_among(word, names)) {
      const std::string guess = did_you_mean(word, names);
      throw CLI::ValidationError(cat("There is no command \"", word, '"', guess.empty() ? "." : ": ", guess));
    }
    parent = parent->get_subcommand(word);
  }
}

/// What must be given to `parent`, which does nothing by itself.
std::string wanted_command(const CLI::App& parent) {
  if (parent.get_parent() == nullptr) return "A command";
  Strings names = command_names(parent);
  const std::string last = names.back();
  names.pop_back();
  return cat("One of ", join(names, ", "), " and ", last);
}

std::string path_of(const CLI::App& command) {
  const CLI::App* parent = command.get_parent();
  return parent == nullptr ? command.get_name() : cat(path_of(*parent), ' ', command.get_name());
}

/// CLI11 has them in the order of their addresses.
std::string sorted_names(const std::set<CLI::Option*>& options, std::string_view separator) {
  Strings names;
  for (const CLI::Option* option : options) names.push_back(option->get_name());
  std::ranges::sort(names);
  return join(names, separator);
}

CommandHelp::Row help_row(const CLI::Option& option) {
  CommandHelp::Row row{option.get_name(), option.get_description()};
  if (option.nonpositional()) {
    row.name = replace_all(option.get_name(false, /*all_options=*/true), ",", ", ");
    if (option.get_items_expected_max() > 0) row.name += ' ' + option.get_type_name();
    if (option.get_required()) row.about += ". Required";
  }
  if (option.get_expected_max() > 1) row.name += "...";
  if (!option.get_needs().empty()) row.about += ". Needs " + sorted_names(option.get_needs(), " and ");
  if (!option.get_excludes().empty()) row.about += ". Not with " + sorted_names(option.get_excludes(), " or ");
  return row;
}

}  // namespace

CliOption& CliOption::required() {
  option_->required();
  return *this;
}

CliOption& CliOption::needs(const std::string& other) {
  option_->needs(other);
  return *this;
}

CliOption& CliOption::excludes(const std::string& other) {
  option_->excludes(other);
  return *this;
}

CliOption& CliOption::check(const ValueReader& complain) {
  option_->check(complain);
  return *this;
}

CliOption& CliOption::one_of(const Strings& words) {
  option_->check(CLI::IsMember(words));
  return *this;
}

CliOption CliCommand::flag(const std::string& name, bool& into, const std::string& about) {
  return CliOption(app_->add_flag(name, into, about));
}

CliOption CliCommand::option(const std::string& name, const std::string& value, std::string& into,
                             const std::string& about) {
  return CliOption(app_->add_option(name, into, about)->type_name(value));
}

CliOption CliCommand::option(const std::string& name, const std::string& value, Strings& into,
                             const std::string& about) {
  return CliOption(app_->add_option(name, into, about)->type_name(value));
}

CliOption CliCommand::option(const std::string& name, const std::string& value, const ValueReader& read,
                             const std::string& about) {
  const auto take = [name, read](const std::string& given) {
    if (const std::string complaint = read(given); !complaint.empty()) throw CLI::ValidationError(name, complaint);
  };
  return CliOption(app_->add_option_function<std::string>(name, take, about)->type_name(value));
}

void CliCommand::require(std::function<bool()> holds, std::string complaint) {
  rules_.emplace_back(std::move(holds), std::move(complaint));
}

void CliCommand::example(std::string about, const std::string& words) {
  examples_.push_back({std::move(about), cat(path_of(*app_), words.empty() ? "" : " ", words)});
}

CliCommand& CliCommand::subcommand(const std::string& name, const std::string& about, const std::string& group) {
  app_->require_subcommand(0, 1);
  return subcommands_.emplace_back(app_->add_subcommand(name, about)->group(group));
}

const CliCommand* CliCommand::given_subcommand() const {
  const std::vector<CLI::App*> given = app_->get_subcommands();
  return given.empty() ? nullptr : &*std::ranges::find(subcommands_, given.front(), &CliCommand::app_);
}

Invocation CliCommand::chosen() const {
  for (const auto& [holds, complaint] : rules_) {
    if (!holds()) throw CLI::ValidationError(complaint);
  }
  if (const CliCommand* given = given_subcommand()) return given->chosen();
  if (!invocation_.run) throw CLI::RequiredError(wanted_command(*app_));
  return invocation_;
}

CommandHelp CliCommand::chosen_help() const {
  if (const CliCommand* given = given_subcommand()) return given->chosen_help();
  CommandHelp help{.name = app_->get_name(),
                   .path = path_of(*app_),
                   .usage = subcommands_.empty() ? "[OPTIONS]" : "COMMAND [OPTIONS]",
                   .about = app_->get_description(),
                   .group = app_->get_group(),
                   .examples = examples_};
  for (const CLI::Option* option : std::as_const(*app_).get_options()) {
    const auto& row = (option->nonpositional() ? help.options : help.arguments).emplace_back(help_row(*option));
    if (!option->nonpositional()) help.usage += option->get_required() ? ' ' + row.name : cat(" [", row.name, ']');
  }
  for (const auto& command : subcommands_) {
    if (is_shown(*command.app_)) help.commands.push_back(command.chosen_help());
  }
  return help;
}

std::variant<Invocation, int> parse_command_line(const CliProgram& program, const Strings& words) {
  CLI::App app(program.about, program.name);
  app.set_help_flag("-h,--help", "Print this help");
  app.set_version_flag("--version", program.version, "Print the version");
  CliCommand top(&app);
  program.declare(top);
  const std::string first = words.empty() ? "" : words.front();
  // To declare all would take a tenth of a short run, so only the one that is asked for is, if there is one.
  const bool all = std::ranges::none_of(program.commands, [&](const CommandEntry& one) { return one.name == first; });
  for (const auto& [name, declare, group, about] : program.commands) {
    if (all || name == first) declare(top.subcommand(name, about, group));
  }
  if (first == completion_request) {
    print(completions(app, Strings(words.begin() + 1, words.end())));
    return 0;
  }
  if (first == reference_request) {
    print(help_markdown(top.chosen_help()));
    return 0;
  }
  try {
    require_known_commands(app, words);
    app.parse(Strings(words.rbegin(), words.rend()));  // CLI11 takes them from the back.
    return top.chosen();
  } catch (const CLI::CallForHelp&) {
    print(help_text(top.chosen_help()));
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : about(Reason::Usage).exit_code;
  }
}

}  // namespace nodesmith
