// How a pool's revision fares: its failures, its canaries and their soak. Pure.
#pragma once

#include <string>
#include <vector>

#include "agent/pool/model.h"

namespace nodesmith {

/// Brings the pool's memory and history up to date, and marks the turns that have failed. It gives a turn back to a
/// node that has lost it by registering again.
void judge_revision(Pool& pool, std::vector<PoolNode>& nodes, WallTime time);

/// Once turns are granted: notes those that must not be lost with their Node object.
void hold_turns(Pool& pool, const std::vector<PoolNode>& nodes);

/// Unless it is halted already.
void halt(Pool& pool, const std::string& node, std::string_view reason, const std::string& message);
void fail_turn(const Pool& pool, PoolNode& node, Reason reason, const std::string& message);

/// Whether the node is worse off than when it got its turn.
bool has_worsened(const PoolNode& node, const Turn& turn);

/// That, or it has not recovered as it must.
bool is_unwell(const PoolNode& node, const Turn& turn);

/// Whether the revision has changed the node, which is done with it.
bool can_testify(const Pool& pool, const PoolNode& node);

/// They have not run the revision yet, so it is unproven until someone reboots them.
Strings canaries_owing_reboot(const Pool& pool, const std::vector<PoolNode>& nodes);

}  // namespace nodesmith
