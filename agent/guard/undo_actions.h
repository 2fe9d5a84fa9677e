// The half of an undo that takes back what is not a file.
#pragma once

#include "agent/guard/undo.h"

namespace nodesmith {

/// Takes back the undo actions of one kind, the latest first, and notes in the log how that went. It does not fail: an
/// undo action that cannot be taken back must not keep the files from coming back.
void take_back(const UndoContext& context, UndoLog& log, UndoAction::Kind kind);

}  // namespace nodesmith
