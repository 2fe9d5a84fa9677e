// The half of an undo that puts files back.
#pragma once

#include "agent/guard/undo_log.h"

namespace nodesmith {

/// Durable when it returns, and may be cut off and run again. With `mounts_pending`, a file that is nowhere to be seen
/// is an error, since its disk may only not be mounted yet.
Status restore_files(const NodeRoot& root, const UndoLog& log, bool mounts_pending);

/// Flushes each folder that holds one of the log's files.
Status sync_folders(const NodeRoot& root, const UndoLog& log);

/// What an undo could not take back, or had to set aside.
Problems left_by(const NodeFiles& node, const UndoLog& undone);

}  // namespace nodesmith
