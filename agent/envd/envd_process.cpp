#include "agent/envd/envd_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <cstring>

#include "agent/envd/port.h"
#include "agent/envd/process.h"
#include "base/envd_files.h"
#include "base/node_files.h"
#include "hostexec/descriptors.h"

namespace nodesmith::envd {

EnvdProcess::EnvdProcess(const Options& options, rlimit files)
    : path_(path_under(options.folder, envd_name)),
      arguments_(options.envd_arguments),
      files_(files),
      first_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)) {}

Status EnvdProcess::start() {
  port_ = TRY(spare_port());
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) return fail_errno(path_, "start it");
  if (child == 0) become_envd(parent);
  pid_ = child;
  return {};
}

void EnvdProcess::become_envd(pid_t parent) const {
  // Without its supervisor, it would hold the port against the next one.
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(1);
  // A command in the sandbox that signals its whole process group must not reach the supervisor.
  setsid();
  reset_signals();
  setrlimit(RLIMIT_NOFILE, &files_);
  // Without -isnotfc, envd takes itself to be in Firecracker, and polls the metadata address.
  Strings words{path_, "-isnotfc", "-port", cat(port_)};
  words.insert(words.end(), arguments_.begin(), arguments_.end());
  const auto arguments = argument_vector(words);
  execv(path_.c_str(), arguments.data());
  const int cause = errno;
  if (first_) fexecve(first_.get(), arguments.data(), environ);
  const char* hint =
      cause == ENOENT ? " (it may need a loader that this image lacks; build it with CGO_ENABLED=0)" : "";
  std::ignore = write_all(STDERR_FILENO, cat(path_, ": cannot execute it: ", std::strerror(cause), hint, '\n'), "");
  _exit(127);
}

std::optional<std::string> EnvdProcess::reap() {
  int status = 0;
  if (!running() || waitpid(pid_, &status, WNOHANG) != pid_) return std::nullopt;
  pid_ = 0;
  if (WIFSIGNALED(status)) return cat("was killed by signal ", WTERMSIG(status));
  return cat("exited with status ", WEXITSTATUS(status));
}

void EnvdProcess::stop() {
  if (!running()) return;
  kill(pid_, SIGTERM);
  for (const Moment until = now() + 200ms; now() < until; pause_for(2ms)) {
    if (reap()) return;
  }
  kill(pid_, SIGKILL);
  waitpid(std::exchange(pid_, 0), nullptr, 0);
}

}  // namespace nodesmith::envd
