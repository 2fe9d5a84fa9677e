// `nodesmith manifests --cluster-resource-set`.
#pragma once

#include <vector>

#include "agent/manifests/pool_objects.h"
#include "agent/manifests/resource_set.h"

namespace nodesmith {

struct ResourceSetOptions {
  ResourceSet set;
  Strings includes;  ///< The paths of other manifests.
  bool without_bke_crds = false;
};

/// The objects for the management cluster. `input` must have only profiles as its owners. Logs its warnings.
Result<std::vector<Json>> resource_set_for(const ResourceSetOptions& options, const Installation& installation,
                                           const Input& input);

}  // namespace nodesmith
