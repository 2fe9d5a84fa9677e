// What the chart installs, for where there is no Helm. Both complete the files of deploy/chart/objects, and a test
// compares the results.
#pragma once

#include <vector>

#include "agent/manifests/pool_objects.h"

namespace nodesmith {

/// The accounts, their roles, the admission policy and the controller, but neither CRDs nor namespaces. The agents'
/// account has its default name.
std::vector<Json> installation_objects(const Installation& installation, const Strings& input_namespaces);

/// With the labels that let its privileged pods in.
Json installation_namespace(const Installation& installation);

}  // namespace nodesmith
