// The engine's entry points. They log the steps that they take, and return all problems in the report.
#pragma once

#include <functional>

#include "agent/engine/node/node.h"
#include "agent/engine/state/request.h"

namespace nodesmith {

/// Plans and runs preflight. Takes no lock and writes nothing.
Report preview(const Node& node, const Request& request);

/// The node ends with the whole change and healthy, or as it was. `on_plan` sees a plan before it is carried out.
Report make_change(const Node& node, const Request& request, const std::function<void(const Plan&)>& on_plan = {});

/// As `make_change`, but leaves a trial boot as it stands. It is for the changes that end one.
Report carry_out_request(const Node& node, const Request& request);

/// Asks systemd for an orderly reboot, and does not wait for it.
Status reboot_node(const Node& node);

/// Only finishes what an interrupted change or a trial boot has left open, as every change does.
Report recover_node(const Node& node, Duration lock_timeout);

}  // namespace nodesmith
