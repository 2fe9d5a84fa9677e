#include "hostexec/command.h"

#include <csignal>

#include "hostexec/folder_lock.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

Finished shell(const std::string& line, Duration timeout = 60s, bool chatty = false) {
  return run_command({.arguments = {"sh", "-c", line}, .timeout = timeout, .chatty = chatty}, Place::Here);
}

TEST_CASE("a command gets its input and environment, and gives its streams and status") {
  const Finished finished =
      run_command({{"sh", "-c", "cat /dev/stdin; echo $A >&2; exit 3"}, 60s, "in", {"A=b"}}, Place::Here);
  CHECK(finished.output == "in");
  CHECK(finished.explanation() == "exited with status 3: b");
}

TEST_CASE("a program that is not there is a failure that names it") {
  CHECK(contains(run_command({{"no-such-program"}}, Place::Here).explanation(), "no-such-program: cannot run it"));
}

TEST_CASE("a timeout ends the whole tree, with those that left the session or lost their parent") {
  const std::string idler = "sh -c 'trap \"\" TERM; echo $$; exec sleep 600'";
  const Finished finished = shell(cat(idler, " & setsid ", idler, " & (setsid ", idler, " &); wait"), 2s);
  CHECK(finished.failure == "timed out after 2s");
  const Strings pids = last_lines(finished.output, 10);
  REQUIRE(pids.size() == 3);
  for (const auto& pid : pids) CHECK(!std::filesystem::exists("/proc/" + pid));
}

TEST_CASE("output is bounded") {
  const Finished endless = shell("yes");
  CHECK(endless.failure == "printed more than 1 MiB");
  const Finished chatty = shell("seq 1000000; echo end >&2", 60s, true);
  CHECK(chatty.succeeded());
  CHECK(chatty.output.size() == most_command_output);
  CHECK(chatty.output.ends_with("\n1000000\nend\n"));
}

TEST_CASE("a process that a command leaves behind holds up neither its caller nor the node's lock") {
  const Scratch scratch;
  Fd lock = must(try_lock_folder(scratch.root(), "/"));
  REQUIRE(lock);
  CHECK(!must(try_lock_folder(scratch.root(), "/")));
  const Finished finished = shell("sleep 600 & echo $!");
  lock = Fd();
  CHECK(finished.succeeded());
  CHECK(must(try_lock_folder(scratch.root(), "/")));
  const auto left_behind = parse_integer(trim(finished.output)).value_or(0);
  REQUIRE(left_behind > 1);
  CHECK(kill(static_cast<pid_t>(left_behind), SIGKILL) == 0);
}

}  // namespace
}  // namespace nodesmith
