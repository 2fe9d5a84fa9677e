// The scripts that run on a node before its files change.
#pragma once

#include <string>

#include "agent/engine/node.h"
#include "base/clock.h"
#include "render/spec/spec.h"

namespace nodesmith {

constexpr Duration script_timeout = 10min;

/// Of its text, interpreter and arguments. A script runs again only when this changes.
Result<std::string> script_digest(const NodeFiles& node, const ScriptSpec& script);

/// `output` gets the last lines that it printed, masked.
Status run_script(const Node& node, const ScriptSpec& script, Strings& output);

}  // namespace nodesmith
