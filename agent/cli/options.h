// The kinds of option that several commands have. What they are given to fill must outlive the parse.
#pragma once

#include <CLI/CLI.hpp>

#include <functional>
#include <string>

#include "agent/cli/arguments.h"

namespace nodesmith {

/// An option that takes one of `words`, in any letter case. `take` gets its index.
void add_choice(CLI::App& command, const std::string& name, const Strings& words,
                const std::function<void(std::size_t)>& take, const std::string& about);
void add_duration(CLI::App& command, const std::string& name, Duration& duration, Duration least,
                  const std::string& about);
CLI::Option& add_documents(CLI::App& command, Strings& paths);
/// -o and --color.
void add_reporting(CLI::App& command, Arguments& arguments);

bool colour_by_default();

/// Throws, with a guess, unless `word` is an option or one of the commands of `parent`.
void require_known(const CLI::App& parent, const std::string& word);

}  // namespace nodesmith
