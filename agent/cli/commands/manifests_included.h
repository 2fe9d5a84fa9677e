// Other people's manifests, for a ClusterResourceSet.
#pragma once

#include "agent/manifests/resource_set.h"
#include "base/text.h"

namespace nodesmith {

/// The objects in the files or folders, each with its stage. Lists are opened, and an object that should have a
/// namespace must name it: Cluster API sees to neither.
Result<std::vector<PayloadObject>> read_included_manifests(const Strings& paths);

}  // namespace nodesmith
