#include "agent/manifests/installation.h"

#include "render/formats/yaml_splice.h"
#include "templates/templates.h"

namespace nodesmith {
namespace {

/// The chart's values for what `installation.agent` leaves out.
Json agent_settings(const Installation& installation) {
  Json settings = {{"args", Json::array()},
                   {"env", Json::array()},
                   {"imagePullPolicy", "IfNotPresent"},
                   {"imagePullSecrets", Json::array()},
                   {"priorityClassName", "system-node-critical"},
                   {"resources", Json::object()}};
  for (const auto& given : installation.agent.items()) {
    if (!given.value().is_null()) settings[given.key()] = given.value();
  }
  return settings;
}

void complete_controller(Json& pod, const Installation& installation, const Strings& input_namespaces) {
  const Json settings = agent_settings(installation);
  pod["imagePullSecrets"] = settings["imagePullSecrets"];
  for (const char* list : {"initContainers", "containers"}) {
    pod[list][0]["image"] = installation.image;
    pod[list][0]["imagePullPolicy"] = settings["imagePullPolicy"];
  }
  Strings words = {"controller", "--image", installation.image, "--namespace", installation.name_space};
  for (const auto& name_space : input_namespaces) words.insert(words.end(), {"--input-namespace", name_space});
  // A $(NAME) in the settings is for the agent's pod to expand, not for this one.
  words.insert(words.end(), {"--service-account", Installation().service_account, "--agent-settings",
                             replace_all(json_text(settings), "$", "$$"), "--metrics-address", ":9464"});
  Json& container = pod["containers"][0];
  if (installation.api_server.empty()) {
    words.insert(words.end(), {"--fallback-address", "/run/api/address"});
  } else {
    words.insert(words.end(), {"--api-server", installation.api_server});
    pod.erase("initContainers");
    pod.erase("volumes");
    container.erase("volumeMounts");
  }
  container["args"] = words;
}

}  // namespace

std::vector<Json> installation_objects(const Installation& installation, const Strings& input_namespaces) {
  std::vector<Json> objects;
  const auto documents = parse_yaml(templates::installation_yaml, "");
  for (const Yaml& document : *documents) {
    Json object = json_from(replace_all(typed_json(document), "OWN_NAMESPACE", installation.name_space));
    object["metadata"]["labels"]["app.kubernetes.io/part-of"] = "nodesmith";
    if (object["kind"] == "Deployment")
      complete_controller(object["spec"]["template"]["spec"], installation, input_namespaces);
    if (text_at(object, {"metadata", "namespace"}) != "INPUT_NAMESPACE") {
      objects.push_back(std::move(object));
      continue;
    }
    for (const auto& name_space : input_namespaces) {
      object["metadata"]["namespace"] = name_space;
      objects.push_back(object);
    }
  }
  return objects;
}

Json installation_namespace(const Installation& installation) {
  const Json labels = {{"pod-security.kubernetes.io/enforce", "privileged"},
                       {"pod-security.kubernetes.io/warn", "privileged"}};
  return {{"apiVersion", "v1"},
          {"kind", "Namespace"},
          {"metadata", {{"name", installation.name_space}, {"labels", labels}}}};
}

}  // namespace nodesmith
