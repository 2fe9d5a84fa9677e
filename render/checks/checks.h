// The part of preflight that needs no program: judges a change from the node before it and the node after it.
#pragma once

#include <map>
#include <string>

#include "render/features/resources.h"
#include "render/node/containerd_setup.h"
#include "render/node/facts.h"
#include "render/node/kubelet_setup.h"

namespace nodesmith {

/// The remedy for `DrainRequired`.
constexpr const char* drain_hint = "drain the node, then pass --force";

struct Verdict {
  Problems problems;  ///< Refusals, and warnings, whose reasons have exit code 0.
  Effects effects;    ///< The plan's own, and those that only the change as a whole shows.
  /// By unit: state files that it must not find when it starts, on the way there and on the way back.
  std::map<std::string, Strings> stale_state;
};

/// A fault that the node has before the change is not held against it.
Verdict judge_change(const Facts& before, const Facts& after, Effects effects);

// What is wrong with one state of the node.
Result<Problems> check_kubelet(const Facts& facts);
Problems check_kubelet_fields(const KubeletSetup& kubelet);
Result<Problems> check_kubelet_rules(const Facts& facts);
Result<Problems> check_containerd(const Facts& facts);

/// The fields that the change adds and the kubelet is too old for. Only such a field makes it ask for the version.
Problems check_new_kubelet_fields(const Facts& before, const Facts& after);

/// What pods depend on and the kubelet would no longer have, unless its config says so. A config that is not `whole` is
/// edited by key, and so loses only what an owner has named.
Result<Problems> check_dropped_kubelet_settings(const Facts& before, const Facts& after,
                                                const std::function<bool(const std::string&)>& whole);

/// Whether `program` is an executable file on the node. A bare name is looked up in the usual folders.
Result<bool> has_program(const NodeFiles& files, const std::string& program);

}  // namespace nodesmith
