// Answers the scripts in packaging/completion from the parser's own commands and options.
#pragma once

#include <CLI/CLI.hpp>

#include <string>

#include "base/text.h"

namespace nodesmith {

/// Whether the help and the completion offer it.
inline bool is_shown(const CLI::App& command) { return !command.get_group().empty(); }

/// `words` follow the program's name, and the last is the one being typed, perhaps empty. Each line of the answer is a
/// whole word, with a tab and a description if it has one. Or the answer is the one line `:files` or `:folders`.
std::string completions(const CLI::App& app, const Strings& words);

}  // namespace nodesmith
