// The command line. CLI11 stops here.
#pragma once

#include <optional>
#include <string>
#include <variant>

#include "agent/engine/request.h"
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
};

/// Or the exit code, once help or a usage error has been printed.
std::variant<Arguments, int> parse_arguments(int count, char** words);

}  // namespace nodesmith
