#include "agent/kube/kubeconfig.h"

#include "agent/kube/discovery.h"
#include "tests/unit/support.h"

namespace nodesmith {
namespace {

/// An environment variable, for its scope.
class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { std::ignore = old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

TEST_CASE("of several kubeconfigs the first to define a name wins, and paths start at the file that has them") {
  const Scratch scratch;
  scratch.write("/a/config", R"(
current-context: work
clusters: [{name: c, cluster: {server: "https://first/", certificate-authority-data: Y2E=, proxy-url: "http://p"}}])");
  scratch.write("/b/config", R"(
current-context: other
contexts: [{name: work, context: {cluster: c, user: u, namespace: n}}, {name: other, context: {cluster: d}}]
clusters: [{name: c, cluster: {server: "https://second"}}, {name: d, cluster: {server: "third:6443"}}]
users: [{name: u, user: {tokenFile: token, client-certificate: pki/crt, client-key-data: a2V5}}])");
  scratch.write("/b/token", "t\n");
  scratch.write("/b/pki/crt", "crt");
  const Variable list("KUBECONFIG",
                      cat(scratch.outside("/none:"), scratch.outside("/a/config:"), scratch.outside("/b/config")));

  const ClusterAccess access = must(find_cluster({}));
  CHECK(access.server == "https://first");
  CHECK(access.authority.bytes == "ca");
  CHECK(access.proxy == "http://p");
  CHECK(access.name_space == "n");
  const KubeCredentials credentials = must(fetch_credentials(this_host(), access));
  CHECK(Strings{credentials.token, credentials.certificate, credentials.key} == Strings{"t", "crt", "key"});

  const ClusterAccess other = must(find_cluster({.context = "other"}));
  CHECK(other.server == "https://third:6443");
  CHECK(other.token.file.empty());
  CHECK(find_cluster({.context = "wrok"}).error().reason == Reason::NoCluster);
}

TEST_CASE("a kubelet's only cluster and user are taken whatever their names") {
  const Scratch scratch;
  scratch.write("/config", "clusters: [{name: c, cluster: {server: s}}]\nusers: [{name: u, user: {token: t}}]");
  const ClusterAccess access =
      must(read_kubeconfig(this_host(), {.files = {scratch.outside("/config")}, .lenient = true}));
  CHECK(access.server == "s");
  CHECK(access.token.bytes == "t");
}

TEST_CASE("a service account takes an IPv6 host, and never a proxy") {
  const Scratch scratch;
  scratch.write("/token", "t");
  scratch.write("/namespace", "own\n");
  const Variable list("KUBECONFIG", "");
  const Variable host("KUBERNETES_SERVICE_HOST", "fd00::1");
  const Variable port("KUBERNETES_SERVICE_PORT", "443");
  const ClusterAccess access = must(find_cluster({}, scratch.outside("")));
  CHECK(access.server == "https://[fd00::1]:443");
  CHECK(access.name_space == "own");
  CHECK(access.proxy == "");
  CHECK(must(find_cluster({.server = "https://other"}, scratch.outside(""))).proxy == "");
}

}  // namespace
}  // namespace nodesmith
