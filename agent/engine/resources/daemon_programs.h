// A change that replaces the kubelet, containerd or runc.
#pragma once

#include "agent/engine/resources/progress.h"
#include "agent/engine/state/plan.h"

namespace nodesmith {

/// A kubelet of another minor release must not find pods. Before it is fetched, only its address can tell that it is
/// none.
Problems drain_for_new_kubelet(const Plan& plan);

/// Runs each new program where it is staged. A kubelet must fit the API server. `force`, which a drain by
/// hand needs too, excuses only an API server that does not answer.
Status check_staged_programs(const Node& node, const Plan& plan, const UndoLog& log, bool force, Progress& progress);

/// After the restarts: each daemon's process is the program that is on the disk.
Status require_new_programs_run(const Node& node, const Plan& plan);

}  // namespace nodesmith
