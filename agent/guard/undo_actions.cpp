#include "agent/guard/undo_actions.h"

namespace nodesmith {
namespace {

using Kind = UndoAction::Kind;

/// Returns the failure, if there is one.
std::string run_undo(const UndoContext& context, const UndoAction& action, const Job& job, const std::string& id) {
  if (action.kind == Kind::Kernel || action.kind == Kind::Image) {
    const Finished finished = context.run({job.args, job.timeout});
    return finished.succeeded() ? "" : finished.explanation();
  }
  const auto result = Jobs(*context.root, *context.systemd, context.run, context.tell).run(job, id);
  return result ? result->failure : "did not start: " + result.error().message;
}

}  // namespace

void take_back(const UndoContext& context, UndoLog& log, Kind kind) {
  // At boot there is no containerd yet, and a new service would wait for us.
  if (context.systemd == nullptr || (context.booting && kind != Kind::Kernel)) return;
  for (std::size_t index = log.actions.size(); index-- > 0;) {
    UndoAction& action = log.actions[index];
    if (action.kind != kind || !action.undo) continue;
    announce(context, log, "undo: take back " + action.place, action.undo->timeout);
    const std::string failure = run_undo(context, action, *action.undo, cat(log.attempt.id, "-undo-", index));
    action.left = failure.empty() ? "" : cat(action.left, ": its undo ", failure);
    action.undo.reset();
    std::ignore = write_undo_log(*context.root, log);
  }
}

}  // namespace nodesmith
