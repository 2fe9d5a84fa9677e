// Runs the features and the runtimes over what owners ask for.
#pragma once

#include <vector>

#include "render/features/features.h"

namespace nodesmith {

/// The resources of each spec, in the same order.
Result<std::vector<Resources>> render_features(const std::vector<Spec>& specs, const Facts& facts);

}  // namespace nodesmith
