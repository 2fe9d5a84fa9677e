#include "agent/cli/commands/manifests_included.h"

#include "agent/cli/input.h"
#include "render/formats/yaml_splice.h"

namespace nodesmith {
namespace {

std::string api_group_of(const Json& object) {
  const Strings parts = split(text_at(object, {"apiVersion"}), '/');
  return parts.size() > 1 ? parts.front() : "";
}

/// A CRD's group has a dot. Few of them end as Kubernetes's own do, and those are told by their CRDs.
bool is_built_in(const Json& object) {
  const std::string group = api_group_of(object);
  return !contains(group, ".") || group.ends_with(".k8s.io");
}

PayloadStage stage_of_built_in(const std::string& kind) {
  if (kind == "Namespace") return PayloadStage::Namespaces;
  if (kind == "CustomResourceDefinition") return PayloadStage::Definitions;
  if (kind == "Secret") return PayloadStage::Secrets;
  if (is_among(kind, {"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService"}))
    return PayloadStage::Webhooks;
  const bool runs = is_among(
      kind, {"CronJob", "DaemonSet", "Deployment", "Job", "Pod", "ReplicaSet", "ReplicationController", "StatefulSet"});
  return runs ? PayloadStage::Workloads : PayloadStage::Access;
}

bool built_in_has_namespace(const std::string& kind) {
  return stage_of_built_in(kind) == PayloadStage::Workloads ||
         is_among(kind, {"ConfigMap", "EndpointSlice", "Endpoints", "HorizontalPodAutoscaler", "Ingress", "Lease",
                         "LimitRange", "NetworkPolicy", "PersistentVolumeClaim", "PodDisruptionBudget", "ResourceQuota",
                         "Role", "RoleBinding", "Secret", "Service", "ServiceAccount"});
}

Status add_included(const Yaml& document, const std::string& file, std::vector<PayloadObject>& objects) {
  const std::string place = cat(file, ':', document.line);
  const std::string& kind = document["kind"].text;
  if (kind == "List" || (kind.ends_with("List") && document["items"].kind == Yaml::Kind::List)) {
    for (const auto& item : document["items"].items) TRY(add_included(item, file, objects));
    return {};
  }
  Json object = json_from(typed_json(document));
  if (object.is_null()) return fail(Reason::InvalidSyntax, place, "it is not valid UTF-8");
  const std::string name = text_at(object, {"metadata", "name"});
  if (kind.empty() || name.empty() || text_at(object, {"apiVersion"}).empty())
    return fail(Reason::MissingField, place, "a manifest needs an apiVersion, a kind and a metadata.name");
  objects.push_back({.object = std::move(object), .place = cat(place, ": ", escaped(kind), ' ', escaped(name))});
  return {};
}

}  // namespace

Result<std::vector<PayloadObject>> read_included_manifests(const Strings& paths) {
  std::vector<PayloadObject> objects;
  for (const auto& path : paths) {
    const std::size_t before = objects.size();
    for (auto& read : read_sources(path)) {
      const Source source = TRY(std::move(read));
      for (const auto& document : TRY(parse_yaml(source.text, source.name)))
        TRY(add_included(document, source.name, objects));
    }
    // As a `helm template` that has failed leaves it.
    if (objects.size() == before) return fail(Reason::NoDocuments, path, "it has no manifest");
  }

  std::map<std::string, std::string> scopes;  // By "GROUP/KIND".
  for (const auto& [object, place, stage, secret] : objects) {
    if (object["kind"] == "CustomResourceDefinition") {
      scopes[cat(text_at(object, {"spec", "group"}), '/', text_at(object, {"spec", "names", "kind"}))] =
          text_at(object, {"spec", "scope"});
    }
  }
  for (auto& [object, place, stage, secret] : objects) {
    const std::string kind = text_at(object, {"kind"});
    const auto scope = scopes.find(cat(api_group_of(object), '/', kind));
    const bool built_in = scope == scopes.end() && is_built_in(object);
    stage = built_in ? stage_of_built_in(kind) : PayloadStage::Custom;
    // Our own kinds may hold a registry's password.
    secret = kind == "Secret" || is_among(api_group_of(object), {"nodesmith.dev", "bke.bocloud.com"});
    const bool namespaced =
        built_in ? built_in_has_namespace(kind) : scope != scopes.end() && scope->second == "Namespaced";
    if (namespaced && text_at(object, {"metadata", "namespace"}).empty())
      return fail(Reason::MissingField, place, "it has no metadata.namespace", "Cluster API has no default for it");
  }
  return objects;
}

}  // namespace nodesmith
