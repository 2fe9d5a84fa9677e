// nodesmith-guard: undoes a change whose author has died or hangs. It is static, and needs only the node's systemctl.
#include <syslog.h>

#include <csignal>
#include <iostream>

#include "agent/guard/deadline.h"
#include "agent/guard/undo.h"
#include "base/places.h"
#include "hostexec/command.h"
#include "hostexec/folder_lock.h"
#include "hostexec/journal.h"
#include "hostexec/processes.h"

namespace nodesmith {
namespace {

constexpr std::string_view usage =
    R"(nodesmith-guard undoes an unfinished nodesmith change, and runs its scripts. The node's systemd runs it.

  nodesmith-guard watch CHANGE --host    until the change is committed, or its author dies or hangs
  nodesmith-guard job --host             run a script for nodesmith, in a unit of its own
  nodesmith-guard boot --host            before containerd and the kubelet start
  nodesmith-guard boot --root DIR        the same, for a node's disk that is mounted at DIR
)";

class Guard {
 public:
  Guard(NodeRoot root, bool live) : root_(std::move(root)), live_(live) {}

  /// With no `change`, at boot.
  int run(const std::string& change) const {
    const Status status = guard(change);
    if (!status) report({status.error()});
    if (live_ && change.empty()) keep_trying();
    return status ? 0 : about(status.error().reason).exit_code;
  }

 private:
  void say(int priority, const std::string& message, const JournalFields& fields = {}) const {
    if (live_) {
      write_to_journal(cat(journal_socket), priority, "guard: " + message, fields);
    } else {
      std::cout << message << '\n';
    }
  }

  void report(const Fault& fault, JournalFields fields = {}) const {
    for (auto& field : fields_of(fault)) fields.push_back(std::move(field));
    say(LOG_ERR, fault.text(), fields);
  }

  /// The boot must go on, so what it could not undo passes to a guard that systemd restarts until it succeeds.
  void keep_trying() const {
    const auto log = read_undo_log(root_, places::undo_log).value_or(std::nullopt);
    if (!log) return;
    const std::string& change = log->attempt.id;
    const Finished started =
        run_on_node({{"systemd-run", "--no-block", "--unit=nodesmith-guard-" + change, "--property=Restart=on-failure",
                      "--property=RestartSec=5", installed_guard(root_), "watch", change, "--host"}});
    if (!started.succeeded()) say(LOG_ERR, "systemd-run " + started.explanation());
  }

  Result<bool> is_unfinished() const {
    return TRY(root_.stat(places::undo_log)).exists() || TRY(root_.stat(places::committed_log)).exists();
  }

  [[nodiscard]] bool author_lives(const Deadline& deadline) const {
    const auto author = find_process(root_, deadline.pid);
    return author && author->started == deadline.process_started;
  }

  /// A job goes on without the change's author. The next agent has until a step's time after its end to take over.
  [[nodiscard]] bool awaits_heir(const Deadline& deadline, Moment& last_busy) const {
    if (!root_.exists(places::handover)) return false;
    if (author_lives(deadline)) {
      last_busy = now();
      return true;
    }
    pause_for(1s);
    const Systemctl systemctl;
    if (now() < deadline.due && Jobs(root_, systemctl, run_on_node, {}).running()) last_busy = now();
    const auto log = read_undo_log(root_, places::undo_log).value_or(std::nullopt);
    return log && now() < last_busy + log->step_timeout;
  }

  void end_if_overdue(const Deadline& deadline) const {
    if (now() <= deadline.due || !author_lives(deadline)) return;
    if (kill(deadline.pid, SIGKILL) == 0)
      say(LOG_WARNING, cat("ended process ", deadline.pid, ", which hung at the step \"", deadline.step, '"'));
    pause_for(1s);
  }

  Status guard(const std::string& change) const {
    for (Moment last_busy = now(); TRY(is_unfinished()); pause_for(200ms)) {
      const auto deadline = change.empty() ? std::nullopt : read_deadline(root_);
      if (deadline && deadline->change != change) return {};  // A later change, with a guard of its own.
      const bool waits = deadline && awaits_heir(*deadline, last_busy);
      if (const Fd lock = waits ? Fd() : TRY(try_lock_folder(root_, places::state_folder)))
        return finish(change.empty());
      if (deadline) end_if_overdue(*deadline);
    }
    return {};
  }

  Status finish(bool booting) const {
    const Systemctl systemctl;
    const auto tell = [&](const std::string& step) { say(LOG_INFO, step); };
    const auto undone =
        TRY(recover({&root_, live_ ? &systemctl : nullptr, run_on_node, booting, tell, booting ? 0s : 10s}));
    if (!undone || !undone->attempt.fault || TRY(is_unfinished())) return {};
    const JournalFields fields = fields_of(undone->attempt);
    report(*undone->attempt.fault, fields);
    for (const auto& left : left_by(root_, *undone)) say(LOG_WARNING, left.text(), fields);
    const bool whole = undone->attempt.ending == Ending::Undone;
    say(whole ? LOG_INFO : LOG_ERR,
        whole ? "Undone: the node is as it was." : "UndoFailed: the old files are back, but a unit does not start.",
        fields);
    return {};
  }

  NodeRoot root_;
  bool live_;
};

int run(const Strings& words) {
  const bool watch = words.size() == 3 && words[0] == "watch" && !words[1].empty() && words[2] == "--host";
  const bool folder = words.size() == 3 && words[0] == "boot" && words[1] == "--root";
  const bool job = words == Strings{"job", "--host"};
  if (!watch && !folder && !job && words != Strings{"boot", "--host"}) {
    const bool asked = words == Strings{"--help"};
    (asked ? std::cout : std::cerr) << usage;
    return asked ? 0 : 2;
  }
  auto root = NodeRoot::open(folder ? words[2] : "/");
  if (!root) {
    std::cerr << root.error().text() << '\n';
    return 1;
  }
  if (job) {
    std::ignore = std::signal(SIGPIPE, SIG_IGN);  // The journal may go away.
    const Status done = perform_job(*root);
    if (!done) std::cerr << done.error().text() << '\n';
    return 0;  // The result is in a file, and a failed unit would stay around.
  }
  return Guard(*std::move(root), !folder).run(watch ? words[1] : "");
}

}  // namespace
}  // namespace nodesmith

int main(int count, char** arguments) { return nodesmith::run({arguments + 1, arguments + count}); }
