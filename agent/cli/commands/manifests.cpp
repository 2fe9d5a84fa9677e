#include "agent/cli/commands/manifests.h"

#include "agent/cli/commands/manifests_resource_set.h"
#include "agent/cli/input.h"
#include "agent/guard/records_json.h"
#include "agent/manifests/crds.h"
#include "agent/manifests/yaml_text.h"
#include "agent/pool/runtime_classes.h"
#include "hostexec/log.h"

namespace nodesmith {
namespace {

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
  objects.push_back(daemon_set(pool, installation));
  if (pool.reverts) objects.push_back(revert_daemon_set(pool, installation));
  return {};
}

Result<std::vector<Json>> objects_for(const Arguments& arguments) {
  std::vector<Json> objects;
  if (arguments.crds) {
    objects = custom_resource_definitions();
    return objects;
  }
  TRY(check_installation(arguments.installation));
  const Input input = TRY(load_input(arguments.paths));
  for (const auto& warning : input.warnings) log_warning(warning);
  Fleet fleet;
  for (const auto& owner : input.owners) TRY(add_pool(owner, arguments.installation, fleet, objects));
  // The pools' objects are not needed then, but to make them has refused what the controller would.
  if (arguments.resource_set) return resource_set_for(*arguments.resource_set, arguments, input);
  for (const auto& [name, wanted] : wanted_classes(fleet)) objects.push_back(runtime_class(name, wanted.spec));
  return objects;
}

}  // namespace

Result<std::string> manifests_output(const Arguments& arguments) {
  const std::vector<Json> objects = TRY(objects_for(arguments));
  if (!arguments.json) return yaml_text(objects);
  return print_json({{"apiVersion", "v1"}, {"kind", "List"}, {"items", objects}});
}

}  // namespace nodesmith
