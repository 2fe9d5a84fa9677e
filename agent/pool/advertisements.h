// Which labels a node has for its runtimes. Pure: the controller writes the difference.
#pragma once

#include "agent/pool/smoke.h"

namespace nodesmith {

/// Sets each node's `labels` and `advertisements`. It takes the fleet as it was seen, before `decide` drops any report,
/// so a label goes in the same write as the report that takes it. That write may fail: a pod is kept until its verdict
/// has been seen on the Node.
SmokePlan decide_advertisements(Fleet& fleet, const SmokePods& pods, WallTime time);

}  // namespace nodesmith
