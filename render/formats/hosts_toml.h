// containerd's hosts.toml: the hosts that serve one registry, in the order in which they are tried.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/text.h"

namespace nodesmith {

struct ClientCertificate {
  std::string file;
  std::string key_file;  ///< Empty if `file` holds the key too.
};

struct RegistryHost {
  std::string url;
  Strings capabilities;
  Strings ca_files;
  std::vector<ClientCertificate> clients;
  bool skip_verify = false;
  bool override_path = false;
  std::map<std::string, Strings> headers;

  /// Those of the two that are not empty.
  void add_certificates(const std::string& ca_file, const ClientCertificate& client);
  /// Goes on trusting whom `earlier` did, and shows its client certificates unless it has its own.
  void inherit_tls(const RegistryHost& earlier);
};

/// `server` is tried after `hosts`. With no URL, that is the registry which the image names.
std::string print_hosts_toml(const std::vector<RegistryHost>& hosts, const RegistryHost& server);

/// "host:port" of a URL, which may lack its scheme.
std::string authority_of(std::string_view url);

}  // namespace nodesmith
