// containerd's hosts.toml: the hosts that serve one registry, in the order in which they are tried.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

namespace nodesmith {

struct RegistryHost {
  std::string url;
  Strings capabilities;
  std::string ca_file;
  std::string cert_file;
  std::string key_file;
  bool skip_verify = false;
  bool override_path = false;
  std::map<std::string, Strings> headers;
};

/// `server` is tried after `hosts`. Without one, that is the registry which the image names.
std::string print_hosts_toml(const std::vector<RegistryHost>& hosts, const std::optional<RegistryHost>& server);

/// "host:port" of a URL, which may lack its scheme.
std::string authority_of(std::string_view url);

}  // namespace nodesmith
