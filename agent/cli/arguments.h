// The command line. CLI11 stops behind this header.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "agent/engine/state/request.h"
#include "agent/kube/client.h"
#include "agent/manifests/pool_objects.h"
#include "agent/manifests/resource_set.h"
#include "render/node/facts.h"

namespace nodesmith {

struct Arguments {
  std::string command;
  Strings paths;
  bool host = false;
  std::string root;
  std::optional<Version> containerd_version;
  std::string architecture;
  bool json = false;
  bool colour = false;
  bool exit_code = false;
  bool dry_run = false;
  std::string ready_file;
  std::string topic;
  Duration resync = 5min;
  Request request;  ///< Without its owners, which come from `paths`.

  KubeOptions kube;
  std::string pool;     ///< A NodeProfile's name. Empty for an agent that is alone, and for the status of all pools.
  std::string node;     ///< That of an agent in a pool.
  bool revert = false;  ///< The agent has no `paths`, and removes its pool's profile.
  Installation installation;
  Strings input_namespaces;
  std::string metrics_address = ":9464";
  std::string address_file;  ///< What api-address writes, and the controller reads.
  bool crds = false;
  std::optional<ResourceSet> resource_set;
  Strings includes;
  bool without_bke_crds = false;
  std::string release;       ///< The Helm release of chart-hook, whose event is `topic`.
  std::string pool_command;  ///< The word after `pool`.
  bool watch = false;
  Duration timeout{};       ///< Of the watch, or the hook. Zero for none.
  std::string to_revision;  ///< Or "latest". Empty: the last good one.
};

/// Or the exit code, once help or a usage error has been printed.
std::variant<Arguments, int> parse_arguments(int count, char** words);

}  // namespace nodesmith
