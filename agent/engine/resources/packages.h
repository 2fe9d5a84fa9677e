// Packages, through the node's own package manager. They are installed and never removed.
#pragma once

#include "agent/engine/node/node.h"
#include "agent/engine/state/plan.h"

namespace nodesmith {

/// Asks the node's database, and not the network.
Result<Strings> missing_packages(const Node& node, const Strings& names);

/// Adds a task if any of an owner's packages is missing, and gives those that the owner's record will have.
Result<Strings> plan_packages(const Node& node, const Resources& wanted, const Ledger& before, Plan& plan);

/// Two owners would install their versions of one package in turn for ever.
Status refuse_rival_versions(const Ledger& ledger);

/// Warns of each package of `before` that `plan.ledger` no longer has.
void plan_dropped_packages(const Ledger& before, Plan& plan);

/// "package NAME"
std::string package_place(const std::string& name);

}  // namespace nodesmith
