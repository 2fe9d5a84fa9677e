// The story of a change, told to the terminal and to the node's journal. spdlog stops here.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "hostexec/journal.h"

namespace nodesmith {

enum class LogStyle : std::uint8_t {
  Command,  ///< Steps on standard output, problems on standard error.
  Aside,    ///< All on standard error, since standard output is for JSON.
  Daemon,   ///< All on standard output, each line with its time.
};

/// Call it before any of the others.
void start_log(LogStyle style, bool colour);
void log_to_journal_too(std::string socket);

/// Fields for each later entry in the journal.
void set_log_context(JournalFields fields);

void log_step(std::string_view message, const JournalFields& fields = {});
void log_warning(const Problem& problem);
void log_error(const Fault& fault);

}  // namespace nodesmith
