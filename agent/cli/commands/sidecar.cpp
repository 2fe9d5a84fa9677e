// `nodesmith sidecar`.
#include "agent/sidecar/sidecar.h"

#include "agent/cli/commands/commands.h"

namespace nodesmith {
namespace {

/// Its environment says it all.
struct SidecarOptions {};

Result<int> start_sidecar(const SidecarOptions& /*none*/) { return run_sidecar(); }

}  // namespace

void declare_sidecar(CliCommand& command) { command.runs(start_sidecar); }

}  // namespace nodesmith
