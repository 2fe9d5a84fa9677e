// What a sandbox finds in ENVD_DIR, whether a sidecar or the node has put it there.
#pragma once

namespace nodesmith::envd {

/// Where a node has them.
constexpr const char* node_folder = "/opt/nodesmith/envd";

constexpr const char* script_name = "envd-run.sh";
constexpr const char* launcher_name = "nodesmith-envd";
constexpr const char* envd_name = "envd";

}  // namespace nodesmith::envd
