// The folder that brings envd to a sandbox, as the sidecar fills it and the launcher reads it.
#pragma once

#include <string>
#include <string_view>

#include "base/envd_files.h"
#include "base/error.h"

namespace nodesmith::envd {

/// Why the sidecar has given up. envd-run.sh knows this name too.
constexpr const char* failure_name = "sidecar-failure";

/// This machine's, as Kubernetes names it.
std::string own_architecture();

/// Fails if the mount that holds `folder` lets no program run.
Status check_not_noexec(const std::string& folder);

/// Fails unless the open file is a program for this machine, or a script.
Status check_architecture(int file, const std::string& place);

/// Fails with the sidecar's own words if it has left any in `folder`.
Status check_sidecar(const std::string& folder);

/// Fails unless the file `name` in `folder` is there and can run here.
Status check_program(const std::string& folder, const std::string& name);

/// For the container's status in its pod. Does nothing outside Kubernetes.
void leave_termination_message(std::string_view message);

}  // namespace nodesmith::envd
