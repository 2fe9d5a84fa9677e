#include "hostexec/log.h"

#include <spdlog/details/null_mutex.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>
#include <spdlog/sinks/base_sink.h>
#include <syslog.h>

#include <memory>

namespace nodesmith {
namespace {

/// spdlog's messages have no fields, so they are handed to the sink beside each message.
class JournalSink final : public spdlog::sinks::base_sink<spdlog::details::null_mutex> {
 public:
  std::string socket;
  JournalFields context;
  JournalFields fields;

 private:
  void sink_it_(const spdlog::details::log_msg& message) override {
    if (socket.empty()) return;
    int priority = LOG_INFO;
    if (message.level == spdlog::level::warn) priority = LOG_WARNING;
    if (message.level == spdlog::level::err) priority = LOG_ERR;
    fields.insert(fields.end(), context.begin(), context.end());
    write_to_journal(socket, priority, {message.payload.data(), message.payload.size()}, fields);
  }
  void flush_() override {}
};

struct Log {
  std::shared_ptr<JournalSink> journal = std::make_shared<JournalSink>();
  spdlog::logger steps{"steps", journal};
  spdlog::logger problems{"problems", journal};
};

Log& the_log() {
  static Log log;
  return log;
}

void add_terminal(spdlog::logger& logger, bool to_output, bool colour, const std::string& pattern) {
  using Sink = spdlog::sinks::ansicolor_sink<spdlog::details::console_nullmutex>;
  auto sink = std::make_shared<Sink>(to_output ? stdout : stderr,
                                     colour ? spdlog::color_mode::always : spdlog::color_mode::never);
  sink->set_pattern(pattern);
  logger.sinks().push_back(std::move(sink));
}

void log_fault(spdlog::level::level_enum level, const Fault& fault) {
  the_log().journal->fields = fields_of(fault);
  const std::string message = fault.text();
  the_log().problems.log(level, spdlog::string_view_t(message));
}

}  // namespace

void start_log(LogStyle style, bool colour) {
  const std::string with_level = "%^%l%$ %v";
  const std::string timed = "%Y-%m-%dT%H:%M:%S.%e%z " + with_level;
  const bool daemon = style == LogStyle::Daemon;
  add_terminal(the_log().steps, style != LogStyle::Aside, colour, daemon ? timed : "%v");
  add_terminal(the_log().problems, daemon, colour, daemon ? timed : with_level);
}

void log_to_journal_too(std::string socket) { the_log().journal->socket = std::move(socket); }

void set_log_context(JournalFields fields) { the_log().journal->context = std::move(fields); }

void log_step(std::string_view message, const JournalFields& fields) {
  the_log().journal->fields = fields;
  the_log().steps.log(spdlog::level::info, spdlog::string_view_t(message.data(), message.size()));
}

void log_warning(const Problem& problem) { log_fault(spdlog::level::warn, {problem}); }

void log_error(const Fault& fault) { log_fault(spdlog::level::err, fault); }

}  // namespace nodesmith
