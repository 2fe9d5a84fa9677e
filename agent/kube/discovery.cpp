#include "agent/kube/discovery.h"

#include <fcntl.h>

#include <array>
#include <cerrno>
#include <filesystem>

#include "base/owned.h"
#include "hostexec/processes.h"
#include "render/formats/yaml.h"

namespace nodesmith {
namespace {

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

std::string absolute(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::absolute(path, ignored);
}

/// A pipe will do, as in `--kubeconfig <(...)`.
Result<std::string> read_whole(const std::string& path) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return fail_errno(path, "open it");
  std::string bytes;
  std::array<char, 4096> block{};
  while (bytes.size() <= YamlTally().most_bytes) {
    const ssize_t size = ::read(file.get(), block.data(), block.size());
    if (size == 0) return bytes;
    if (size < 0 && errno != EINTR) return fail_errno(path, "read it");
    if (size > 0) bytes.append(block.data(), static_cast<std::size_t>(size));
  }
  return fail(Reason::IoError, path, cat("it is larger than ", size_text(YamlTally().most_bytes)));
}

ClusterAccess service_account(const std::string& folder) {
  // A pod's https_proxy is there for downloads.
  ClusterAccess access{.source = folder,
                       .proxy = "",
                       .authority = {.file = folder + "/ca.crt"},
                       .token = {.file = folder + "/token"},
                       .name_space = std::string(trim(read_whole(folder + "/namespace").value_or("")))};
  const std::string host = own_variable("KUBERNETES_SERVICE_HOST");
  const std::string port = own_variable("KUBERNETES_SERVICE_PORT");
  if (!host.empty()) access.server = host_and_port(host, port.empty() ? "443" : port);
  return access;
}

Result<ClusterAccess> first_source(const KubeOptions& options, const std::string& account_folder) {
  Strings files;
  if (!options.kubeconfig.empty()) {
    files = {absolute(options.kubeconfig)};
  } else if (const std::string listed = own_variable("KUBECONFIG"); !listed.empty()) {
    for (const auto& file : split(listed, ':')) {
      if (exists(file)) files.push_back(absolute(file));
    }
    // To look further might find another cluster than the one that is meant.
    if (files.empty()) return fail(Reason::NoCluster, "$KUBECONFIG", "none of its files exists");
  } else if (options.context.empty() && exists(account_folder + "/token")) {
    return service_account(account_folder);
  } else if (const std::string usual = own_variable("HOME") + "/.kube/config"; exists(usual)) {
    files = {absolute(usual)};
  } else if (options.server.empty() || !options.context.empty()) {
    return fail(Reason::NoCluster, "", "there is no kubeconfig and no service account",
                "give --kubeconfig, or set KUBECONFIG");
  }
  return read_kubeconfig(this_host(), {files, options.context});
}

}  // namespace

KubeconfigHost this_host() {
  return {read_whole, [](const Command& command) { return run_command(command, Place::Here); }};
}

Result<KubeCredentials> given_credentials(const std::string& kubeconfig, const std::string& context) {
  if (kubeconfig.empty() && own_variable("KUBECONFIG").empty() && !exists(cat(usual_account_folder, "/token")))
    return fail(Reason::NoCluster, "", "there is no kubeconfig and no service account");
  return fetch_credentials(this_host(), TRY(first_source({kubeconfig, context}, usual_account_folder)));
}

Result<ClusterAccess> find_cluster(const KubeOptions& options, const std::string& account_folder) {
  ClusterAccess access = TRY(first_source(options, account_folder));
  if (!options.server.empty()) access.server = options.server;
  access.server.erase(access.server.find_last_not_of('/') + 1);
  if (access.server.empty())
    return fail(Reason::NoCluster, access.source, "it names no server", "give --context or --api-server");
  if (!contains(access.server, "://")) access.server.insert(0, "https://");
  return access;
}

}  // namespace nodesmith
