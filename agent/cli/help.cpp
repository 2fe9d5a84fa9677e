#include "agent/cli/help.h"

#include <algorithm>

#include "base/text.h"

namespace nodesmith {
namespace {

using HelpRows = std::vector<CommandHelp::Row>;

constexpr std::size_t help_width = 100;

/// For a text that begins in the column `indent`, as its further lines then do.
std::string wrapped(const std::string& text, std::size_t indent) {
  Strings lines;
  for (const auto& word : split(text, ' ')) {
    if (lines.empty() || indent + lines.back().size() + 1 + word.size() > help_width) {
      lines.push_back(word);
    } else {
      lines.back() += ' ' + word;
    }
  }
  return join(lines, '\n' + std::string(indent, ' ')) + '\n';
}

std::string rows_text(const std::string& heading, const HelpRows& rows) {
  constexpr std::size_t narrowest = 10;
  constexpr std::size_t widest = 30;
  std::size_t width = narrowest;
  for (const auto& row : rows) {
    if (row.name.size() <= widest) width = std::max(width, row.name.size());
  }
  std::string text = rows.empty() ? "" : cat('\n', heading, ":\n");
  for (const auto& [name, about] : rows) {
    const std::string gap =
        name.size() > width ? '\n' + std::string(width + 4, ' ') : std::string(width + 2 - name.size(), ' ');
    text += cat("  ", name, gap, wrapped(about, width + 4));
  }
  return text;
}

std::string examples_text(const CommandHelp& command, std::string_view indent) {
  std::string text;
  for (const auto& [about, line] : command.examples) text += cat(indent, "# ", about, '\n', indent, line, '\n');
  return text;
}

/// By their headings, with each command under the name that `label` gives it.
std::vector<std::pair<std::string, HelpRows>> command_groups(const CommandHelp& parent,
                                                             std::string (&label)(const CommandHelp&)) {
  std::vector<std::pair<std::string, HelpRows>> groups;
  for (const auto& command : parent.commands) {
    if (groups.empty() || groups.back().first != command.group) groups.emplace_back(command.group, HelpRows());
    groups.back().second.push_back({label(command), command.about});
  }
  return groups;
}

std::string plain_label(const CommandHelp& command) { return command.name; }

std::string linked_label(const CommandHelp& command) {
  return cat("[`", command.name, "`](#", replace_all(command.path, " ", "-"), ')');
}

std::string rows_markdown(const std::string& heading, const HelpRows& rows, std::string_view quote) {
  const auto cell = [](const std::string& text) { return replace_all(replace_all(text, "|", "\\|"), "*", "\\*"); };
  std::string text = rows.empty() ? "" : cat("\n| ", heading, " | Meaning |\n|---|---|\n");
  for (const auto& [name, about] : rows) text += cat("| ", quote, cell(name), quote, " | ", cell(about), ". |\n");
  return text;
}

std::string section_markdown(const CommandHelp& command, const std::string& level) {
  std::string text = cat('\n', level, ' ', command.path, "\n\n", command.about, ".\n\n```\n", command.path, ' ',
                         command.usage, "\n```\n");
  for (const auto& [heading, rows] : command_groups(command, linked_label)) text += rows_markdown(heading, rows, "");
  HelpRows options = command.options;
  std::erase_if(options, [](const CommandHelp::Row& row) { return row.name.ends_with("--help"); });
  return cat(text, rows_markdown("Argument", command.arguments, "`"), rows_markdown("Option", options, "`"),
             "\n```sh\n", examples_text(command, ""), "```\n");
}

}  // namespace

std::string help_text(const CommandHelp& command) {
  std::string text = cat(wrapped(command.about + '.', 0), "\nUsage: ", command.path, ' ', command.usage, '\n');
  for (const auto& [heading, rows] : command_groups(command, plain_label)) text += rows_text(heading, rows);
  text += cat(rows_text("Arguments", command.arguments), rows_text("Options", command.options), "\nExamples:\n",
              examples_text(command, "  "));
  if (!command.commands.empty()) text += cat("\nEach command has its own help: ", command.path, " COMMAND --help\n");
  return text;
}

std::string help_markdown(const CommandHelp& program) {
  std::string text = section_markdown(program, "##");
  for (const auto& command : program.commands) {
    text += section_markdown(command, "##");
    for (const auto& inner : command.commands) text += section_markdown(inner, "###");
  }
  return text;
}

}  // namespace nodesmith
