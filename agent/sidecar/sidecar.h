// `nodesmith sidecar`: brings envd to a sandbox through a shared volume. Its environment tells it how.
#pragma once

#include "base/error.h"

namespace nodesmith {

/// Returns only if it fails. Otherwise the process becomes `nodesmith-envd wait`.
Result<int> run_sidecar();

}  // namespace nodesmith
