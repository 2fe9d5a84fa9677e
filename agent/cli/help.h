// What a command says of itself, for --help and for the manual.
#pragma once

#include <string>
#include <vector>

namespace nodesmith {

struct CommandHelp {
  struct Row {
    std::string name;  ///< "-f, --filename PATH..."
    std::string about;
  };
  struct Example {
    std::string about;
    std::string line;  ///< Whole, as it is typed in a shell.
  };

  std::string name;
  std::string path;   ///< "nodesmith pool status"
  std::string usage;  ///< What follows the path.
  std::string about;
  std::string group;  ///< The heading under which its parent lists it.
  std::vector<Row> arguments;
  std::vector<Row> options;
  std::vector<Example> examples;
  std::vector<CommandHelp> commands;  ///< Without the hidden ones. Those of one group are neighbours.
};

std::string help_text(const CommandHelp& command);

/// An index of the program's commands, and then a section for each, with headings from the second level down.
std::string help_markdown(const CommandHelp& program);

}  // namespace nodesmith
