// `nodesmith manifests --cluster-resource-set`.
#pragma once

#include <vector>

#include "agent/cli/arguments.h"

namespace nodesmith {

/// The objects for the management cluster. `input` must have only profiles as its owners. Logs its warnings.
Result<std::vector<Json>> resource_set_for(const ResourceSet& set, const Arguments& arguments, const Input& input);

}  // namespace nodesmith
