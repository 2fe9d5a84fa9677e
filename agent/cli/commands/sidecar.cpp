// `nodesmith sidecar`.
#include "agent/sidecar/sidecar.h"

#include "agent/cli/commands/commands.h"

namespace nodesmith {
namespace {

/// Its environment says it all.
struct SidecarOptions {};

Result<int> start_sidecar(const SidecarOptions& /*none*/) { return run_sidecar(); }

}  // namespace

void declare_sidecar(CliCommand& command) {
  command.runs(start_sidecar);
  command.example("As the command of a sidecar that has ENVD_DIR set", "");
}

}  // namespace nodesmith
