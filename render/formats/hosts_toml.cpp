#include "render/formats/hosts_toml.h"

#include "render/formats/toml_file.h"

namespace nodesmith {
namespace {

std::string print_settings(const RegistryHost& host, const TomlKey& table) {
  const std::string_view indent = table.empty() ? "" : "  ";
  std::string text;
  const auto line = [&](std::string_view key, std::string_view value) { text += cat(indent, key, " = ", value, '\n'); };
  if (!host.capabilities.empty()) line("capabilities", toml_strings(host.capabilities));
  // Beside http://, any TLS key makes containerd try HTTPS first.
  if (!host.url.starts_with("http://")) {
    if (!host.ca_files.empty())
      line("ca", host.ca_files.size() == 1 ? toml_string(host.ca_files.front()) : toml_strings(host.ca_files));
    Strings pairs;
    for (const auto& [file, key_file] : host.clients) pairs.push_back(toml_strings({file, key_file}));
    if (!pairs.empty()) line("client", cat('[', join(pairs, ", "), ']'));
    if (host.skip_verify) line("skip_verify", "true");
  }
  if (host.override_path) line("override_path", "true");
  if (!host.headers.empty()) text += cat("\n[", toml_key_text(table + TomlKey{"header"}), "]\n");
  for (const auto& [name, values] : host.headers) line(toml_key_text({name}), toml_strings(values));
  return text;
}

}  // namespace

void RegistryHost::inherit_tls(const RegistryHost& earlier) {
  for (const auto& file : earlier.ca_files) add_once(ca_files, file);
  if (clients.empty()) clients = earlier.clients;
}

void RegistryHost::add_certificates(const std::string& ca_file, const ClientCertificate& client) {
  if (!ca_file.empty()) add_once(ca_files, ca_file);
  if (!client.file.empty()) clients.push_back(client);
}

std::string print_hosts_toml(const std::vector<RegistryHost>& hosts, const RegistryHost& server) {
  std::string text = "# Managed by nodesmith. Edit the ContainerdConfig, not this file.\n";
  if (!server.url.empty()) text += cat("server = ", toml_string(server.url), '\n');
  text += print_settings(server, {});
  for (const auto& host : hosts) {
    const TomlKey table = {"host", host.url};
    text += cat("\n[", toml_key_text(table), "]\n", print_settings(host, table));
  }
  return text;
}

std::string authority_of(std::string_view url) {
  if (const auto scheme = url.find("://"); scheme != std::string_view::npos) url.remove_prefix(scheme + 3);
  return std::string(url.substr(0, url.find('/')));
}

}  // namespace nodesmith
