// `nodesmith manifests`.
#include "agent/cli/commands/commands.h"
#include "agent/cli/commands/manifests_resource_set.h"
#include "agent/cli/input.h"
#include "agent/cli/options.h"
#include "agent/cli/output/text.h"
#include "agent/guard/records_json.h"
#include "agent/manifests/crds.h"
#include "agent/manifests/yaml_text.h"
#include "agent/pool/runtime_classes.h"
#include "hostexec/log.h"
#include "render/spec/labels.h"

namespace nodesmith {
namespace {

struct ManifestsOptions {
  Strings paths;
  OutputOptions output;  ///< YAML documents, or a JSON `List`.
  Installation installation;
  bool crds = false;
  bool as_resource_set = false;
  ResourceSetOptions resource_set;
};

Status add_pool(const Owner& owner, const Installation& installation, Fleet& fleet, std::vector<Json>& objects) {
  if (!owner.name.starts_with("nodeprofile/")) {
    return fail(Reason::InvalidValue, owner.name, "no NodeProfile references it, so it belongs to no pool",
                "reference it from a NodeProfile, or leave it out");
  }
  if (const std::string& pin = owner.profile.rollout.revision; !pin.empty()) {
    return fail(Reason::InvalidValue, owner.name, cat("it is pinned to revision ", pin, ", which only the cluster has"),
                "take spec.rollout.revision out");
  }
  Pool pool = TRY(pool_for(owner));
  pool.advertisements[pool.revision] = advertisements_of(owner.profile.runtimes);
  fleet.pools[pool.name] = pool;
  objects.push_back(TRY(revision_secret(owner, installation)));
  for (Json& object : access_objects(pool.name, {pool.revision}, installation)) objects.push_back(std::move(object));
  objects.push_back(daemon_set(pool.name, pool.rollout.max_unavailable, installation));
  return {};
}

Result<std::vector<Json>> objects_for(const ManifestsOptions& options) {
  std::vector<Json> objects;
  if (options.crds) {
    objects = custom_resource_definitions();
    return objects;
  }
  TRY(check_installation(options.installation));
  const Input input = TRY(load_input(options.paths));
  for (const auto& warning : input.warnings) log_warning(warning);
  Fleet fleet;
  for (const auto& owner : input.owners) TRY(add_pool(owner, options.installation, fleet, objects));
  // The pools' objects are not needed then, but to make them has refused what the controller would.
  if (options.as_resource_set) return resource_set_for(options.resource_set, options.installation, input);
  for (const auto& [name, wanted] : wanted_classes(fleet)) objects.push_back(runtime_class(name, wanted.spec));
  return objects;
}

Result<int> print_manifests(const ManifestsOptions& options) {
  const std::vector<Json> objects = TRY(objects_for(options));
  print(options.output.json ? print_json({{"apiVersion", "v1"}, {"kind", "List"}, {"items", objects}})
                            : yaml_text(objects));
  return 0;
}

std::string complaint_about_label(const std::string& name) {
  if (is_dns_label(name)) return "";
  return cat('"', name, "\" is not at most 63 lower-case letters and digits, with dashes between them");
}

void add_resource_set(CliCommand& to, ManifestsOptions& options) {
  ResourceSet& set = options.resource_set.set;
  const std::string flag = "--cluster-resource-set";
  const auto read_selector = [&](const std::string& given) {
    auto selector = parse_label_selector(given);
    if (!selector) return selector.error().text();
    set.selector = *std::move(selector);
    options.as_resource_set = true;
    return std::string();
  };
  to.option(flag, "SELECTOR", read_selector,
            "Print instead what has Cluster API install nodesmith and the profiles on the clusters with these labels")
      .excludes("--crds")
      .excludes("--service-account");
  to.option("--include", "FILE", options.resource_set.includes, "Other manifests for those clusters. May be repeated")
      .needs(flag);
  to.option("--set-name", "NAME", set.name, "The ClusterResourceSet's name. Default: " + set.name)
      .check(complaint_about_label)
      .needs(flag);
  to.option("--set-namespace", "NAME", set.name_space,
            "The namespace of the Cluster objects, in the management cluster. Default: " + set.name_space)
      .check(complaint_about_label)
      .needs(flag);
  const Strings versions = {"v1beta2", "v1beta1"};
  add_choice(
      to, "--set-version", versions, [&set, versions](std::size_t index) { set.version = versions[index]; },
      "The ClusterResourceSet's API version. Default: v1beta2, which Cluster API serves from 1.11")
      .needs(flag);
  to.flag("--without-bke-crds", options.resource_set.without_bke_crds,
          "Leave out the CRDs of KubeletConfig and ContainerdConfig, for clusters that have them from BKE, the cluster "
          "installer that defines those kinds")
      .needs(flag);
}

}  // namespace

void declare_manifests(CliCommand& command) {
  auto& options = command.runs(print_manifests, LogStyle::Aside);
  Installation& installation = options.installation;
  add_documents(command, options.paths);
  add_installation(command, installation, installation.name_space);
  command.option(
      "--api-server", "URL", installation.api_server,
      "The API server's address, for the agents. Default: the cluster's service address, or else the kubelet's");
  command.flag("--crds", options.crds, "Print the CustomResourceDefinitions instead").excludes("--filename");
  add_resource_set(command, options);
  command.prints_as(options.output);
  add_choice(
      command, "-o,--output", {"yaml", "json"}, [&](std::size_t index) { options.output.json = index == 1; },
      "The form of the objects. Default: yaml");
  command.require([&] { return options.crds || !options.paths.empty(); }, "-f PATH, or --crds, is required");
  command.require([&] { return options.crds || !installation.image.empty(); }, "--image is required");
  command.example("Print what the controller would create for the pools in the chart's values",
                  "-f values.yaml --image example.com/nodesmith:1");
  command.example("Print the CustomResourceDefinitions", "--crds");
  command.example("Have Cluster API install it all on the clusters with the label env=prod",
                  "--cluster-resource-set env=prod -f values.yaml --image example.com/nodesmith:1");
}

}  // namespace nodesmith
