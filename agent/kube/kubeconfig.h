// Kubeconfig files: where an API server is, and how to prove to it who we are.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "base/clock.h"
#include "base/error.h"
#include "hostexec/command.h"

namespace nodesmith {

/// Where a kubeconfig lives: beside this process, or on a node.
struct KubeconfigHost {
  std::function<Result<std::string>(const std::string& path)> read;
  std::function<Finished(const Command&)> run;
};

/// Bytes that stand in a kubeconfig, or in a file that it names. The file wins.
struct Material {
  std::string bytes;
  std::string file;

  [[nodiscard]] Result<std::string> load(const KubeconfigHost& host) const;
};

struct ClusterAccess {
  std::string source;  ///< The file to name in a problem.
  std::string server;  ///< Empty if none is named.
  std::string tls_server_name;
  std::optional<std::string> proxy;  ///< Empty for none. Default: the environment's.
  bool skip_verify = false;
  Material authority;
  Material certificate;
  Material key;
  Material token;
  std::optional<Command> plugin;  ///< It prints credentials, as on EKS and GKE.
  std::string name_space;
};

struct KubeconfigChoice {
  Strings files;         ///< Absolute paths. The first to define a name wins.
  std::string context;   ///< Default: the current one.
  bool lenient = false;  ///< The only context, cluster or user is taken, whatever its name.
};

/// Reads none of the files that the kubeconfigs name. Fails with NoCluster if a name leads nowhere.
Result<ClusterAccess> read_kubeconfig(const KubeconfigHost& host, const KubeconfigChoice& choice);

/// Any part may be empty.
struct KubeCredentials {
  std::string token;
  std::string certificate;  ///< PEM
  std::string key;          ///< PEM
  std::optional<WallTime> expiry;
};

/// Reads the files again, or runs the plugin, at each call.
Result<KubeCredentials> fetch_credentials(const KubeconfigHost& host, const ClusterAccess& access);

}  // namespace nodesmith
