// `nodesmith controller`.
#include "agent/controller/controller.h"

#include "agent/cli/commands/commands.h"
#include "agent/cli/options.h"

namespace nodesmith {
namespace {

Result<int> start_controller(const ControllerOptions& given) {
  ControllerOptions options = given;
  options.installation.api_server = options.kube.server;
  TRY(check_installation(options.installation));
  TRY(run_controller(options));
  return 0;
}

}  // namespace

void declare_controller(CliCommand& command) {
  auto& options = command.runs(start_controller, LogStyle::Daemon);
  options.installation.name_space.clear();
  options.metrics_address = ":9464";
  add_installation(command, options.installation, "its own, or else nodesmith");
  command
      .option("--input-namespace", "NAME", options.input_namespaces,
              "A namespace in which it may read ConfigMaps and Secrets. May be repeated")
      .check(complaint_about_name);
  command.option("--metrics-address", "[HOST]:PORT", options.metrics_address,
                 "Where it serves metrics. Default: " + options.metrics_address);
  add_duration(command, "--label-wait", options.label_wait, 0s,
               "How long a new node keeps the startup taint for labels that would put it in a further pool");
  add_kube(command, options.kube);
  add_fallback_address(command, options.kube);
  command.require([&] { return !options.installation.image.empty(); }, "--image is required");
  command.example("Run the controller, with this image for the agents", "--image example.com/nodesmith:1");
}

}  // namespace nodesmith
