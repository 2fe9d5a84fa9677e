#include "agent/kube/kubeconfig.h"

#include "agent/kube/json.h"
#include "base/digest.h"
#include "base/node_files.h"
#include "render/formats/yaml.h"

namespace nodesmith {
namespace {

/// A whole kubeconfig or one of its entries, with the file that its relative paths start from.
struct Section {
  std::string file;
  Yaml fields;

  [[nodiscard]] std::string path(const std::string& relative) const {
    return relative.empty() ? "" : path_under(folder_of(file), relative);
  }
  /// What stands here as KEY-data, or else in the file that KEY names.
  [[nodiscard]] Material material(const std::string& key) const {
    const std::string& data = fields[key + "-data"].text;
    if (data.empty()) return {.file = path(fields[key].text)};
    return {.bytes = from_base64(data).value_or("")};
  }
};

/// The "context", "cluster" or "user" called `name`. It is empty if `name` is.
Result<Section> named(const std::vector<Section>& configs, const std::string& kind, const std::string& name,
                      bool lenient) {
  for (const auto& config : configs) {
    const auto& items = config.fields[kind + 's'].items;
    for (const auto& item : items) {
      if (item["name"].text == name || (lenient && items.size() == 1)) return Section{config.file, item[kind]};
    }
  }
  if (name.empty() || lenient) return Section{configs.front().file};
  return fail(Reason::NoCluster, configs.front().file, cat("it has no ", kind, " called \"", escaped(name), '"'));
}

Command plugin_command(const Section& user) {
  const Yaml& plugin = user.fields["exec"];
  const std::string& program = plugin["command"].text;
  Command command{{contains(program, "/") ? user.path(program) : program}, 15s};
  for (const auto& argument : plugin["args"].items) command.arguments.push_back(argument.text);
  for (const auto& variable : plugin["env"].items)
    command.environment.push_back(cat(variable["name"].text, '=', variable["value"].text));
  command.environment.push_back(
      cat(R"(KUBERNETES_EXEC_INFO={"kind":"ExecCredential","spec":{"interactive":false},"apiVersion":)",
          canonical_json(plugin["apiVersion"]), '}'));
  return command;
}

Result<KubeCredentials> run_plugin(const KubeconfigHost& host, const ClusterAccess& access) {
  const Finished finished = host.run(*access.plugin);
  if (!finished.succeeded()) {
    return fail(Reason::NoCluster, access.source, cat("its credential plugin ", finished.explanation()));
  }
  const Json printed = json_from(finished.output);
  const Json& given = at(printed, {"status"});
  if (given.is_null()) return fail(Reason::NoCluster, access.source, "its credential plugin prints no ExecCredential");
  return KubeCredentials{text_at(given, {"token"}), text_at(given, {"clientCertificateData"}),
                         text_at(given, {"clientKeyData"}), parse_utc(text_at(given, {"expirationTimestamp"}))};
}

}  // namespace

Result<std::string> Material::load(const KubeconfigHost& host) const {
  if (file.empty()) return bytes;
  return host.read(file);
}

Result<ClusterAccess> read_kubeconfig(const KubeconfigHost& host, const KubeconfigChoice& choice) {
  if (choice.files.empty()) return ClusterAccess{};
  std::vector<Section> configs;
  std::string context_name = choice.context;
  for (const auto& file : choice.files) {
    configs.push_back({file, TRY(parse_first_yaml(TRY(host.read(file)), file))});
    if (context_name.empty()) context_name = configs.back().fields["current-context"].text;
  }
  const Section context = TRY(named(configs, "context", context_name, choice.lenient));
  const Section cluster = TRY(named(configs, "cluster", context.fields["cluster"].text, choice.lenient));
  const Section user = TRY(named(configs, "user", context.fields["user"].text, choice.lenient));

  ClusterAccess access{
      .source = user.file,
      .server = cluster.fields["server"].text,
      .tls_server_name = cluster.fields["tls-server-name"].text,
      .skip_verify = parse_yaml_boolean(cluster.fields["insecure-skip-tls-verify"].text).value_or(false),
      .authority = cluster.material("certificate-authority"),
      .certificate = user.material("client-certificate"),
      .key = user.material("client-key"),
      .token = {user.fields["token"].text, user.path(user.fields["tokenFile"].text)},
      .name_space = context.fields["namespace"].text};
  if (const std::string& proxy = cluster.fields["proxy-url"].text; !proxy.empty()) access.proxy = proxy;
  if (!user.fields["exec"].is_null()) access.plugin = plugin_command(user);
  return access;
}

Result<KubeCredentials> fetch_credentials(const KubeconfigHost& host, const ClusterAccess& access) {
  KubeCredentials credentials;
  if (access.plugin) {
    credentials = TRY(run_plugin(host, access));
  } else {
    credentials.token = TRY(access.token.load(host));
    credentials.certificate = TRY(access.certificate.load(host));
    credentials.key = TRY(access.key.load(host));
  }
  credentials.token = std::string(trim(credentials.token));
  // It goes into a header.
  if (has_control_character(credentials.token))
    return fail(Reason::NoCluster, access.source, "its token has a control character");
  return credentials;
}

}  // namespace nodesmith
