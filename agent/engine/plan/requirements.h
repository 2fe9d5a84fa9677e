// Holds a node to what its owners' runtimes need of it, and of each other.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/state/plan.h"
#include "render/owners/owner.h"

namespace nodesmith {

/// Refuses runtimes that cannot share a node.
Status refuse_rival_runtimes(const Ledger& ledger);

/// Those that an owner has `before`, and none has `after`.
Strings runtimes_given_up(const Ledger& before, const Ledger& after);

/// The checks that are due before a change, of the profiles that `plan` changes, and fail. A folder has none.
Problems unmet_requirements(const std::vector<Owner>& owners, Plan& plan);

/// After a change: all checks of the owners that it changes, but those that only decide a label.
Status verify_requirements(const Node& node, const Plan& plan, Problems& warnings);

/// After a reboot: the node has loaded the drivers that its owners state. It passes while another reboot is owed.
Status verify_drivers(const Node& node, const Ledger& ledger);

/// For preflight: the pods that would lose their handler or their devices. `after` is the node after the change.
Result<Problems> pods_in_the_way(const Node& node, const Plan& plan, const Facts& after, bool pooled);

/// Before anything reloads systemd, an undo included. The links last until the next boot, and are not taken back.
Status link_devices(const Node& node);

}  // namespace nodesmith
