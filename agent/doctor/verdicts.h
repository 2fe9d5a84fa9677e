// `Pass`, `Warn` and `Fail`, for doctor's own sources.
#pragma once

#include "render/runtimes/check.h"

namespace nodesmith {

using enum Check::Verdict;

}  // namespace nodesmith
