#include "hostexec/command.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "base/owned.h"
#include "base/secrets.h"
#include "hostexec/descriptors.h"
#include "hostexec/supervisor.h"

namespace nodesmith {
namespace {

struct Pipe {
  Fd reading;
  Fd writing;
};

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return fail_errno("", "create a pipe");
  fcntl(ends[0], F_SETFL, O_NONBLOCK);
  return Pipe{Fd(ends[0]), Fd(ends[1])};
}

/// A file rather than a pipe, so that the program can open /dev/stdin and seek in it.
Result<Fd> make_input(const std::string& text) {
  Fd file(memfd_create("input", MFD_CLOEXEC));
  if (!file) return fail_errno("", "hold its input");
  TRY(write_all(file.get(), text, "its input"));
  lseek(file.get(), 0, SEEK_SET);
  return file;
}

/// Takes what is there now, up to a bound, and closes `stream` at its end.
void drain(Fd& stream, std::string& into) {
  std::string block(std::size_t{64} << 10U, '\0');
  for (std::size_t taken = 0; stream && taken <= most_command_output; taken += block.size()) {
    const ssize_t size = read(stream.get(), block.data(), block.size());
    if (size == 0) stream = Fd();
    if (size <= 0) return;
    into.append(block, 0, static_cast<std::size_t>(size));
  }
}

void keep_end(std::string& text) { text.erase(0, text.size() - std::min(text.size(), most_command_output)); }

/// The supervising process, which is reaped on every path.
class Child {
 public:
  Child(pid_t pid, Fd lifeline) : pid_(pid), lifeline_(std::move(lifeline)) {}
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    if (pid_ <= 0) return;
    kill(pid_, SIGTERM);
    // A process that is stuck in the kernel cannot be ended, and must not hold us for good.
    pollfd ended{lifeline_.get(), POLLIN, 0};
    if (poll(&ended, 1, 5000) <= 0) kill(pid_, SIGKILL);
    reap();
  }

  /// Closes when the process ends.
  [[nodiscard]] int lifeline() const { return lifeline_.get(); }

  int reap() {
    int status = 0;
    waitpid(std::exchange(pid_, 0), &status, 0);
    return exit_status_of(status);
  }

 private:
  pid_t pid_;
  Fd lifeline_;
};

/// Returns the failure, if there is one.
Result<std::string> run(const Command& command, Place place, Finished& finished) {
  const Fd input = TRY(make_input(command.input));
  Pipe output = TRY(make_pipe());
  Pipe errors = TRY(make_pipe());
  Pipe lifeline = TRY(make_pipe());
  const pid_t caller = getpid();
  const pid_t pid = fork();
  if (pid < 0) return fail_errno("", "fork");
  if (pid == 0) {
    supervise(
        command, place, caller,
        {input.get(), output.writing.get(), (command.chatty ? output : errors).writing.get(), lifeline.writing.get()});
  }
  Child child(pid, std::move(lifeline.reading));
  for (Pipe* pipe : {&output, &errors, &lifeline}) pipe->writing = Fd();

  // The streams may stay open in a process that the program left behind, so it is the lifeline that counts.
  for (const Moment deadline = now() + command.timeout; now() < deadline;) {
    std::array<pollfd, 3> events{
        {{child.lifeline(), POLLIN, 0}, {output.reading.get(), POLLIN, 0}, {errors.reading.get(), POLLIN, 0}}};
    poll(events.data(), events.size(), static_cast<int>(std::min<Duration>(time_until(deadline), 1h).count()));
    drain(output.reading, finished.output);
    drain(errors.reading, finished.errors);
    if (command.on_output) command.on_output(std::exchange(finished.output, {}));
    const bool too_much = !command.chatty && finished.output.size() > most_command_output;
    keep_end(finished.output);
    keep_end(finished.errors);
    if (too_much) return "printed more than 1 MiB";
    if (events[0].revents == 0) continue;
    finished.status = child.reap();
    return finished.status == 0 ? "" : cat("exited with status ", finished.status);
  }
  return cat("timed out after ", duration_text(command.timeout));
}

}  // namespace

std::string Finished::explanation() const {
  const Strings last = output_excerpt(errors, 1);
  return last.empty() ? failure : cat(failure, ": ", last.front());
}

Finished run_command(const Command& command, Place place) {
  Finished finished;
  const auto failure = run(command, place, finished);
  finished.failure = failure ? *failure : cat("did not start: ", failure.error().text());
  return finished;
}

}  // namespace nodesmith
