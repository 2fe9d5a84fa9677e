#include "hostexec/supervisor.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <vector>

#include "hostexec/node_root.h"
#include "hostexec/processes.h"

namespace nodesmith {
namespace {

constexpr int cannot_run = 127;

[[noreturn]] void give_up(const Problem& problem) {
  std::ignore = write_all(STDERR_FILENO, problem.text() + '\n', "");
  _exit(cannot_run);
}

/// As `nsenter --target 1 --all --root` does. All is opened first, since the mount namespace changes what /proc is.
Status enter_node() {
  const Fd root(open("/proc/1/root", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!root) return fail_errno("/proc/1/root", "open it");
  std::vector<std::pair<std::string, Fd>> spaces;
  for (const char* kind : {"cgroup", "ipc", "uts", "net", "pid", "mnt"}) {
    const std::string path = cat("/proc/1/ns/", kind);
    Fd space(open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (!space && errno == ENOENT) continue;
    if (!space) return fail_errno(path, "open it");
    spaces.emplace_back(path, std::move(space));
  }
  for (const auto& [path, space] : spaces) {
    if (setns(space.get(), 0) != 0) return fail_errno(path, "enter it");
  }
  if (fchdir(root.get()) != 0 || chroot(".") != 0 || chdir("/") != 0) return fail_errno("/proc/1/root", "enter it");
  clearenv();
  setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 1);
  setenv("HOME", "/root", 1);
  umask(022);
  return {};
}

[[noreturn]] void become(Command command) {
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::ignore = std::signal(SIGPIPE, SIG_DFL);
  setpgid(0, 0);  // So that a `kill 0` in it spares the supervisor.
  if (!command.working_folder.empty() && chdir(command.working_folder.c_str()) != 0)
    give_up(fail_errno(command.working_folder, "enter the folder").value());
  for (auto& variable : command.environment) putenv(variable.data());
  execvp(command.arguments.at(0).c_str(), argument_vector(command.arguments).data());
  give_up(fail_errno(command.arguments.front(), "run it").value());
}

/// Each that dies hands its own children to us, so this goes on until none is left.
void kill_descendants(const NodeFiles& system) {
  while (waitpid(-1, nullptr, WNOHANG) >= 0) {
    for (const auto& process : all_processes(system)) {
      if (process.parent != getpid()) continue;
      kill(-process.pid, SIGKILL);
      kill(process.pid, SIGKILL);
    }
    pause_for(2ms);
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  }
}

}  // namespace

int exit_status_of(int wait_status) {
  return WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : 128 + WTERMSIG(wait_status);
}

void supervise(const Command& command, Place place, pid_t caller, const std::array<int, 4>& descriptors) {
  sigset_t awaited;
  sigemptyset(&awaited);
  sigaddset(&awaited, SIGCHLD);
  sigaddset(&awaited, SIGTERM);
  sigprocmask(SIG_BLOCK, &awaited, nullptr);
  setsid();
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (getppid() != caller) _exit(cannot_run);

  int number = 0;
  for (const int descriptor : descriptors) dup2(descriptor, number++);
  fcntl(number - 1, F_SETFD, FD_CLOEXEC);
  closefrom(number);  // Among them is the node's lock, which must end with the caller.

  const auto system = NodeRoot::open("/");
  if (!system) give_up(system.error());
  if (const Status entered = place == Place::Node ? enter_node() : Status(); !entered) give_up(entered.error());
  const pid_t program = fork();
  if (program < 0) give_up(fail_errno("", "fork").value());
  if (program == 0) become(command);

  while (sigwaitinfo(&awaited, nullptr) != SIGTERM) {
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended == program) _exit(exit_status_of(status));
    }
  }
  kill_descendants(*system);
  _exit(128 + SIGTERM);
}

}  // namespace nodesmith
