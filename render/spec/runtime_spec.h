// The runtimes that a profile asks for. None takes expressions, so the controller reads the same as a node does.
#pragma once

#include <map>
#include <memory>
#include <string_view>

namespace nodesmith {

/// Only render/runtimes looks inside.
struct RuntimeSpec;
using SharedRuntimeSpec = std::shared_ptr<const RuntimeSpec>;
/// By the names in the table of runtimes.
using RuntimesSpec = std::map<std::string_view, SharedRuntimeSpec>;

}  // namespace nodesmith
