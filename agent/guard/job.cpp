#include "agent/guard/job.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "agent/guard/job_fields.h"
#include "base/places.h"
#include "base/secrets.h"
#include "hostexec/command.h"
#include "hostexec/durable.h"

namespace nodesmith {

void fields(Is<JobOrder> auto& r, auto each) {
  each("unit", r.unit);
  each("job", r.job);
}

namespace {

constexpr int job_order_version = 1;
/// For a job to end its children and write its result.
constexpr Duration time_to_end = 15s;

std::string unit_of(const Job& job, const std::string& id) {
  constexpr std::size_t longest = 100;
  return cat("nodesmith-script-", job.name.substr(0, longest), '-', id, ".service");
}

/// Reads a job's output as it grows.
class Tail {
 public:
  explicit Tail(const NodeRoot& root) : root_(&root) {}

  Strings new_lines() {
    if (!file_) file_ = root_->open_file(places::job_output, O_RDONLY).value_or(Fd());
    struct stat status{};
    if (!file_ || fstat(file_.get(), &status) != 0) return {};
    const off_t start = std::max(offset_, status.st_size - static_cast<off_t>(most_command_output));
    std::string text(static_cast<std::size_t>(std::max<off_t>(status.st_size - start, 0)), '\0');
    text.resize(static_cast<std::size_t>(std::max<ssize_t>(pread(file_.get(), text.data(), text.size(), start), 0)));
    text.erase(text.rfind('\n') + 1);
    Strings lines = split(text, '\n');
    lines.pop_back();
    if (start > offset_ && !lines.empty()) lines.front() = "(some lines are only in the journal)";
    if (!text.empty()) offset_ = start + static_cast<off_t>(text.size());
    return lines;
  }

 private:
  const NodeRoot* root_;
  Fd file_;
  off_t offset_ = 0;
};

}  // namespace

std::string installed_guard(const NodeFiles& node) {
  const std::string unit = node.text(places::boot_unit);
  const auto* const named =
      std::ranges::find_if(places::guards, [&](const char* path) { return contains(unit, path); });
  return named == places::guards.end() ? places::guards.front() : *named;
}

Result<std::optional<JobOrder>> read_job_order(const NodeFiles& node) {
  const auto text = TRY(node.read(places::job_order));
  if (!text) return std::nullopt;
  return TRY(parse_record<JobOrder>(*text, places::job_order, job_order_version));
}

/// While systemd does not answer, as when a script upgrades it, the unit counts as there.
bool Jobs::is_gone(const std::string& unit) const {
  const auto state = systemd_->state(unit);
  return state && !state->busy && is_among(state->active, {"inactive", "failed"});
}

bool Jobs::was_started(const Job& job, const std::string& id) const {
  const auto order = read_job_order(*root_).value_or(std::nullopt);
  if (!order || order->unit != unit_of(job, id)) return false;
  return !is_gone(order->unit) || root_->exists(places::job_output);
}

std::optional<JobOrder> Jobs::running() const {
  if (root_->exists(places::job_result)) return std::nullopt;
  auto order = read_job_order(*root_).value_or(std::nullopt);
  return order && !is_gone(order->unit) ? order : std::nullopt;
}

Result<JobResult> Jobs::run(const Job& job, const std::string& id) const {
  const JobOrder order{unit_of(job, id), job};
  if (was_started(job, id)) return follow(order);
  for (const char* path : {places::job_order, places::job_output, places::job_result}) TRY(remove_file(*root_, path));
  TRY(make_folders(*root_, places::run_folder, 0700));
  // The job is in a file, because anyone may ask systemd for a unit's command and environment.
  TRY(replace_file(*root_, places::job_order, FileState::file(print_record(order, job_order_version), 0600)));
  const Finished started = run_({{"systemd-run", "--quiet", "--unit=" + order.unit,
                                  "--description=nodesmith: " + job.name, installed_guard(*root_), "job", "--host"}});
  if (!started.succeeded()) return fail(Reason::SystemdError, order.unit, "systemd-run " + started.explanation());
  return follow(order);
}

Result<JobResult> Jobs::follow(const JobOrder& order) const {
  Tail tail(*root_);
  std::string kept;
  Moment next_look = now() + 2s;
  for (const Moment deadline = now() + order.job.timeout + time_to_end;; pause_for(100ms)) {
    // In this order, neither a result nor a last line is missed.
    const bool looks = now() >= next_look;
    const bool gone = looks && is_gone(order.unit);
    if (looks) next_look = now() + 2s;
    auto failure = TRY(root_->read(places::job_result));
    for (const auto& line : tail.new_lines()) {
      tell_("  | " + line);
      kept += line + '\n';
    }
    kept = join(last_lines(kept, 20), "\n") + '\n';
    if (!failure && gone) return JobResult{"was stopped by someone else", output_excerpt(kept), /*stopped=*/true};
    if (!failure && now() > deadline) {
      std::ignore = systemd_->run(Systemd::Job::Stop, order.unit, 1s);
      failure = cat("timed out after ", duration_text(order.job.timeout), ", and does not end");
    }
    if (failure) return JobResult{*failure, output_excerpt(kept)};
  }
}

}  // namespace nodesmith
