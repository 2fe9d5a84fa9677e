#include "agent/engine/lease.h"

#include "base/digest.h"
#include "render/formats/yaml.h"

namespace nodesmith {
namespace {

/// The `part` of the item called `name` in one of a kubeconfig's lists.
const Yaml& named(const Yaml& list, const std::string& name, std::string_view part) {
  for (const auto& item : list.items) {
    if (item["name"].text == name || list.items.size() == 1) return item[part];
  }
  return list["no such item"];
}

/// A credential that stands in the kubeconfig as KEY-data, or in the file that KEY names.
Result<std::string> material(const Node& node, const std::string& kubeconfig, const Yaml& holder,
                             const std::string& key) {
  if (const Yaml& data = holder[key + "-data"]; !data.is_null()) return from_base64(data.text).value_or("");
  if (holder[key].text.empty()) return "";
  return TRY(node.root.read(path_under(folder_of(kubeconfig), holder[key].text))).value_or("");
}

/// What a credential plugin gives, as on EKS and GKE.
Result<Yaml> run_plugin(const Node& node, const std::string& kubeconfig, const Yaml& plugin) {
  const std::string& program = plugin["command"].text;
  Command command{{contains(program, "/") ? path_under(folder_of(kubeconfig), program) : program}, 15s};
  for (const auto& argument : plugin["args"].items) command.arguments.push_back(argument.text);
  for (const auto& variable : plugin["env"].items)
    command.environment.push_back(cat(variable["name"].text, '=', variable["value"].text));
  command.environment.push_back(
      cat(R"(KUBERNETES_EXEC_INFO={"kind":"ExecCredential","spec":{"interactive":false},"apiVersion":)",
          canonical_json(plugin["apiVersion"]), '}'));
  const Finished finished = node.run(command);
  if (!finished.succeeded())
    return fail(Reason::ApiServerUnreachable, kubeconfig, cat("its credential plugin ", finished.explanation()));
  return TRY(parse_first_yaml(finished.output, program))["status"];
}

}  // namespace

Result<LeaseReader> LeaseReader::open(const Node& node, const std::string& kubeconfig) {
  const Yaml config = TRY(parse_first_yaml(TRY(node.root.read(kubeconfig)).value_or(""), kubeconfig));
  const Yaml& context = named(config["contexts"], config["current-context"].text, "context");
  const Yaml& cluster = named(config["clusters"], context["cluster"].text, "cluster");
  const Yaml& user = named(config["users"], context["user"].text, "user");
  const std::string& server = cluster["server"].text;
  if (server.empty()) return fail(Reason::ApiServerUnreachable, kubeconfig, "it is missing, or names no server");

  LeaseReader reader;
  HttpRequest& request = reader.request_;
  request.url = server.substr(0, server.find_last_not_of('/') + 1) +
                "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/";
  request.tls = {TRY(material(node, kubeconfig, cluster, "certificate-authority")),
                 TRY(material(node, kubeconfig, user, "client-certificate")),
                 TRY(material(node, kubeconfig, user, "client-key")),
                 parse_yaml_boolean(cluster["insecure-skip-tls-verify"].text).value_or(false)};
  std::string token = user["token"].text + TRY(material(node, kubeconfig, user, "tokenFile"));
  if (!user["exec"].is_null()) {
    const Yaml given = TRY(run_plugin(node, kubeconfig, user["exec"]));
    token = given["token"].text;
    request.tls.certificate = given["clientCertificateData"].text;
    request.tls.key = given["clientKeyData"].text;
  }
  if (!trim(token).empty()) request.headers.push_back(cat("Authorization: Bearer ", trim(token)));
  return reader;
}

Result<std::optional<WallTime>> LeaseReader::renewed(const std::string& node_name) const {
  HttpRequest request = request_;
  request.url += node_name;
  const auto unreachable = [&](std::string_view why) {
    return fail(Reason::ApiServerUnreachable, cat("the Lease of ", node_name), cat("cannot read it: ", why));
  };
  const auto response = send_http(request);
  if (!response) return unreachable(response.error().message);
  if (response->status == 404) return std::nullopt;
  const auto lease = parse_first_yaml(response->body, "");
  if (response->status != 200 || !lease)
    return unreachable(cat("the API server answers with status ", response->status));
  return parse_utc((*lease)["spec"]["renewTime"].text);
}

}  // namespace nodesmith
