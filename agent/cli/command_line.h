// How a command declares its options, and how a command line is parsed. CLI11 is slow to compile and throws, so it
// stops behind this header.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <variant>

#include "agent/cli/help.h"
#include "base/error.h"
#include "base/text.h"
#include "hostexec/log.h"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace nodesmith {

struct OutputOptions;

/// Takes an option's value. Returns what is wrong with it, or else nothing.
using ValueReader = std::function<std::string(const std::string&)>;

/// Refers to an option that has been declared. Another is named by its flag, and must be declared by then.
class CliOption {
 public:
  explicit CliOption(CLI::Option* option) : option_(option) {}

  CliOption& required();
  CliOption& needs(const std::string& other);
  CliOption& excludes(const std::string& other);
  CliOption& check(const ValueReader& complain);
  CliOption& one_of(const Strings& words);

 private:
  CLI::Option* option_;
};

/// What a command line asks for.
struct Invocation {
  std::function<Result<int>()> run;  ///< Gives the exit code. It owns the command's options.
  LogStyle log_style = LogStyle::Command;
  const OutputOptions* output = nullptr;  ///< Among those options, if the command has a choice of form.
};

/// A command that is being declared. Its help lists the options in the order of their declaration.
class CliCommand {
 public:
  explicit CliCommand(CLI::App* app) : app_(app) {}

  /// Returns the options that `run` will get, for the declarations to point into.
  template <class Options>
  Options& runs(Result<int> (*run)(const Options&), LogStyle log_style = LogStyle::Command) {
    const auto options = std::make_shared<Options>();
    invocation_.run = [run, options] { return run(*options); };
    invocation_.log_style = log_style;
    return *options;
  }
  /// An error that `run` returns is then reported in that form too.
  void prints_as(const OutputOptions& output) { invocation_.output = &output; }

  CliOption flag(const std::string& name, bool& into, const std::string& about);
  // A `name` without a dash is a positional one. `value` stands for the value in the help, and guides the completion.
  CliOption option(const std::string& name, const std::string& value, std::string& into, const std::string& about);
  CliOption option(const std::string& name, const std::string& value, Strings& into, const std::string& about);
  CliOption option(const std::string& name, const std::string& value, const ValueReader& read,
                   const std::string& about);

  /// A rule about several options, tried once all are read. `complaint` is the usage error if it is broken.
  void require(std::function<bool()> holds, std::string complaint);
  /// `words` follow the command's own. Each command needs at least one, and the tests run them all.
  void example(std::string about, const std::string& words);
  /// The help lists it under the heading `group`. With none, neither the help nor the completion shows it.
  CliCommand& subcommand(const std::string& name, const std::string& about, const std::string& group = "Commands");

  /// For the parser: that of the subcommand that was given, or else its own. Throws if a rule is broken.
  [[nodiscard]] Invocation chosen() const;
  /// The same for the help.
  [[nodiscard]] CommandHelp chosen_help() const;

 private:
  /// Null if the command line has none.
  [[nodiscard]] const CliCommand* given_subcommand() const;

  CLI::App* app_;
  std::vector<CommandHelp::Example> examples_;
  Invocation invocation_;
  std::vector<std::pair<std::function<bool()>, std::string>> rules_;
  std::list<CliCommand> subcommands_;
};

struct CommandEntry {
  const char* name;
  void (*declare)(CliCommand&);
  const char* group;  ///< Empty hides it.
  const char* about;
};

struct CliProgram {
  std::string name;
  std::string about;
  std::string version;
  std::span<const CommandEntry> commands;
  void (*declare)(CliCommand&);  ///< What it has besides.
};

/// The first word with which the scripts in packaging/completion call nodesmith. It is in no help text.
constexpr std::string_view completion_request = "__complete";
/// The one with which tools/reference.sh asks for the help of all commands, as Markdown.
constexpr std::string_view reference_request = "__reference";

/// `words` follow the program's name. Gives the exit code instead, once it has printed help, completions or a usage
/// error.
std::variant<Invocation, int> parse_command_line(const CliProgram& program, const Strings& words);

}  // namespace nodesmith
