#include "agent/guard/deeds.h"

#include "hostexec/command.h"

namespace nodesmith {
namespace {

using Kind = UndoLog::Deed::Kind;

/// Returns the failure, if there is one.
std::string run_undo(const UndoContext& context, const UndoLog::Deed& deed, const Job& job, const std::string& id) {
  if (deed.kind == Kind::Kernel || deed.kind == Kind::Image) {
    const Finished finished = run_command({job.args, job.timeout}, Place::Node);
    return finished.succeeded() ? "" : finished.explanation();
  }
  const auto result = Jobs(*context.root, *context.systemd, context.tell).run(job, id);
  return result ? result->failure : "did not start: " + result.error().message;
}

}  // namespace

void take_back(const UndoContext& context, UndoLog& log, Kind kind) {
  // At boot there is no containerd yet, and a new service would wait for us.
  if (context.systemd == nullptr || (context.booting && kind != Kind::Kernel)) return;
  for (std::size_t index = log.deeds.size(); index-- > 0;) {
    UndoLog::Deed& deed = log.deeds[index];
    if (deed.kind != kind || !deed.undo) continue;
    announce(context, log, "undo: take back " + deed.place, deed.undo->timeout);
    const std::string failure = run_undo(context, deed, *deed.undo, cat(log.attempt.id, "-undo-", index));
    deed.left = failure.empty() ? "" : cat(deed.left, ": its undo ", failure);
    deed.undo.reset();
    std::ignore = write_undo_log(*context.root, log);
  }
}

}  // namespace nodesmith
