// The custom resources, from the same tables of fields that parse them.
#pragma once

#include <vector>

#include "agent/kube/json.h"

namespace nodesmith {

/// For NodeProfile, KubeletConfig and ContainerdConfig. They describe each field of a `spec`, but neither check nor
/// drop any: the controller judges a spec as `validate` judges a file, and says so in the profile's status.
std::vector<Json> custom_resource_definitions();

}  // namespace nodesmith
