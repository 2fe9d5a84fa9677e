// A file's change as a unified diff, with its secrets hidden.
#pragma once

#include <string>

#include "agent/engine/state/plan.h"

namespace nodesmith {

/// One side of a diff. Lines are compared as they are, and shown masked.
struct DiffSide {
  Strings lines;
  Strings shown;
};

/// With as many lines as `text`.
std::string masked_text(const std::string& text);

/// A side with no lines counts as absent.
std::string unified_diff(const std::string& name, const DiffSide& before, const DiffSide& after, bool colour);

/// A changed secret shows as a changed line, with the mask on both sides.
std::string unified_diff(const FileChange& change, bool colour);

}  // namespace nodesmith
