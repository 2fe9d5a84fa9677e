// nodesmith-envd: starts envd in a sandbox, and keeps it running. It is static, and needs nothing of the image.
#include <fcntl.h>

#include <cerrno>
#include <cstdlib>

#include "agent/envd/folder.h"
#include "agent/envd/process.h"
#include "agent/envd/start.h"
#include "base/node_files.h"
#include "hostexec/descriptors.h"
#include "hostexec/processes.h"

namespace nodesmith::envd {
namespace {

constexpr std::string_view usage = R"(nodesmith-envd starts envd in a sandbox, and keeps it running.

  nodesmith-envd run [OPTIONS] [-- COMMAND...]   start envd unless it runs, wait for its /health, then become COMMAND
  nodesmith-envd ready                           exit with 0 if the folder is complete
  nodesmith-envd wait                            do nothing until SIGTERM, as the sidecar does once it is done

The folder is $ENVD_DIR, or else this program's own. envd-run.sh takes the options of run:

  --port N       default 49983
  --timeout D    for envd to arrive and turn healthy; default 30s
  --nolog        keep envd's output out of the container's log
  --log FILE     append it there instead; default /proc/1/fd/1
  --envd-arg A   one more argument for envd, such as -verbose; may be repeated
  --root DIR     where /etc, /home and /var are, for the account "user" and the token's record; default /
)";

int print_usage(int to, int status) {
  std::ignore = write_all(to, usage, "");
  return status;
}

int refuse(const Problem& problem) {
  ContainerLog none;
  report(none, problem.text());
  return about(problem.reason).exit_code;
}

/// Not from /proc/self/exe, which leads past the links that an upgrade on the node keeps in place.
Result<std::string> find_folder(const std::string& program) {
  std::string folder = own_variable("ENVD_DIR");
  if (folder.empty()) {
    if (!contains(program, "/")) return fail(Reason::Usage, "ENVD_DIR", "it is not set");
    folder = program.substr(0, std::max<std::size_t>(program.rfind('/'), 1));
  }
  if (folder.starts_with('/')) return folder;
  const Owned<char, std::free> here(getcwd(nullptr, 0));
  if (!here) return fail_errno(folder, "find the working folder");
  return path_under(here.get(), folder);
}

/// Or the first descriptors that are opened would be taken for them.
void fill_closed_streams() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0) std::ignore = open("/", O_PATH);
  }
}

void set_environment(const Options& options) {
  // As Kruise does: from Go 1.24, a listener would offer multipath TCP.
  const std::string debug = own_variable("GODEBUG");
  if (!contains(debug, "multipathtcp="))
    setenv("GODEBUG", cat(debug, debug.empty() ? "" : ",", "multipathtcp=0").c_str(), 1);
  setenv("ENVD_DIR", options.folder.c_str(), 1);
  setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", 0);
}

ContainerLog open_log(const std::string& path) {
  ContainerLog none;
  if (path.empty()) return none;
  auto log = ContainerLog::open(path);
  if (log) return *std::move(log);
  report(none, cat("warning: ", log.error().text(), " (envd starts all the same; give --log or --nolog)"));
  return none;
}

int run(Options options) {
  fill_closed_streams();
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  // As a container's command this is PID 1, which a signal without a handler does not end.
  std::ignore = std::signal(SIGTERM, [](int signal) { _exit(128 + signal); });
  set_environment(options);
  ContainerLog log = open_log(options.log);
  const auto give_up = [&](const Problem& problem, int status) {
    report(log, problem.text());
    leave_termination_message(problem.text());
    return status;
  };
  if (const Status started = start_envd(options, log); !started) return give_up(started.error(), 1);
  if (options.command.empty()) return 0;

  reset_signals();
  const auto arguments = argument_vector(options.command);
  execvp(arguments[0], arguments.data());
  const int status = errno == ENOENT ? 127 : 126;
  return give_up(fail_errno(options.command[0], "execute it").value(), status);
}

Status check_ready(const std::string& folder) {
  for (const char* name : {script_name, launcher_name, envd_name}) TRY(check_program(folder, name));
  return {};
}

int wait_for_end() {
  const sigset_t awaited = block_signals({SIGTERM, SIGINT});
  int signal = 0;
  return sigwait(&awaited, &signal);
}

int run_command_line(const std::string& program, const Strings& words) {
  if (words == Strings{"wait"}) return wait_for_end();
  if (words == Strings{"--help"}) return print_usage(STDOUT_FILENO, 0);
  const bool ready = words == Strings{"ready"};
  if (!ready && (words.empty() || words[0] != "run")) return print_usage(STDERR_FILENO, 2);

  auto options = parse_options({words.begin() + 1, words.end()});
  if (!options) return refuse(options.error());
  if (options->help) return print_usage(STDOUT_FILENO, 0);
  const auto folder = find_folder(program);
  if (!folder) return refuse(folder.error());
  options->folder = *folder;
  if (!ready) return run(*std::move(options));
  const Status complete = check_ready(*folder);
  return complete ? 0 : refuse(complete.error());
}

}  // namespace
}  // namespace nodesmith::envd

int main(int count, char** words) {
  return count < 1 ? 2 : nodesmith::envd::run_command_line(words[0], {words + 1, words + count});
}
