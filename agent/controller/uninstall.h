// What the chart's hooks do in `helm uninstall`. Each outlasts an API server that is briefly away, may be run again,
// and fails with DeadlineExceeded after `timeout`, unless that is zero.
#pragma once

#include <string>

#include "agent/kube/client.h"

namespace nodesmith {

/// While the controller runs: deletes the profiles that Helm made for `release`, and waits until the controller has let
/// go of them and of any other that was being deleted.
Status delete_release_pools(KubeClient& client, const std::string& release, Duration timeout);

/// Once it has lost its rights: takes its finalizer off the profiles that stay, and deletes their DaemonSets,
/// accounts and smoke pods, and the Lease. Their revisions stay, for the next installation, and no others do.
Status remove_pool_leftovers(KubeClient& client, const std::string& name_space, Duration timeout);

}  // namespace nodesmith
