// Cube. Tencent's installer brings it; we verify that, and add the handler where it is missing.
#include <algorithm>

#include "render/runtimes/fields.h"

namespace nodesmith {
namespace {

constexpr const char* cube_type = "io.containerd.cube.rs";
constexpr const char* cube_shim = "/opt/cube-cri/current/bin/containerd-shim-cube-rs";
constexpr const char* run_cube_installer =
    "label the node agc.cloud.tencent.com/cube=true, and let Cube's installer finish";

struct CubeSpec : HandlerRuntimeSpec {
  [[nodiscard]] std::vector<Advertisement> advertisements() const override;
  Status declare_handlers(ConfigDraft& draft, const RenderContext& context) const override;
  void examine(const ProfileSpec& profile, Examination& node) const override;
};

Codec<SharedRuntimeSpec> cube_codec() { return handler_runtime_codec<CubeSpec>({}); }

Finding containerd_for_cube(const Facts& facts) {
  if (!facts.containerd_version()) return warns("containerd's version is not known", "Cube needs 1.7 or later");
  const std::string seen = "containerd is " + facts.containerd_version()->text();
  if (facts.containerd_version() >= Version{1, 7}) return passes(seen);
  return fails(seen + ", which cannot leave a sandbox to its shim", "Cube needs 1.7 or later");
}

Finding cube_units(const Facts& facts) {
  const Strings names = {"cube-cri-runtime-resource.service", "cubesandbox-shim-watchdog.service"};
  if (!facts.unit_runs) return warns("a folder does not tell whether Cube's units run", "ask on the node");
  for (const auto& name : names) {
    if (!facts.unit_runs(name)) return fails(name + " is not running", "see journalctl -u " + name);
  }
  return passes(join(names, " and ") + " are running");
}

Finding cube_handler(const Examination& node, const CubeSpec& cube) {
  Finding defined = node.handler("cube");
  if (defined.verdict != Check::Verdict::Pass || cube.handler.contains({"runtime_type"})) return defined;
  const std::string remedy = "take that handler out of containerd's config, or mend it with cube.handler";
  if (node.of_handler("cube", {"runtime_type"}) != cube_type)
    return fails(cat(defined.seen, ", not ", cube_type), remedy);
  const bool own_sandboxes =
      is_among("shim", {node.of_handler("cube", {"sandboxer"}), node.of_handler("cube", {"sandbox_mode"})});
  return own_sandboxes ? defined : warns("the handler cube does not leave its sandboxes to the shim", remedy);
}

std::vector<Advertisement> CubeSpec::advertisements() const {
  Advertisement advertisement = advertisement_named("cube", *this, {{"cpu", "250m"}, {"memory", "768Mi"}});
  // The class also serves the nodes that the installer alone has prepared.
  advertisement.class_selector = {{"agc.cloud.tencent.com/cube-ready", "true"}};
  advertisement.ready.insert(advertisement.class_selector.begin(), advertisement.class_selector.end());
  advertisement.ceded_under = {{"agc.cloud.tencent.com/cube", "true"}};
  advertisement.handler = "cube";
  advertisement.smoke_requests = {{"cpu", "10m"}, {"memory", "64Mi"}};
  advertisement.smoke_limits = {{"cpu", "1"}, {"memory", "512Mi"}};
  return {advertisement};
}

Status CubeSpec::declare_handlers(ConfigDraft& draft, const RenderContext& context) const {
  if (!keys_of_handler(draft.setup(), "cube").empty()) return set_handler(draft, "cube", {}, handler);
  context.require_containerd({1, 7}, place, "Cube");

  const bool before_v2 = draft.setup().before_v2();
  if (before_v2) {
    const std::string& unit = context.facts.containerd_unit;
    TRY(context.declare({drop_in_path(unit, "20-nodesmith-cube.conf"),
                         "[Service]\nEnvironment=\"ENABLE_CRI_SANDBOXES=1\"\n",
                         {.reload = true, .restart = {unit}}},
                        true));
  }
  HandlerKeys keys = {{{"runtime_type"}, toml_string(cube_type)},
                      {{"runtime_path"}, toml_string(cube_shim)},
                      {{before_v2 ? "sandbox_mode" : "sandboxer"}, toml_string("shim")}};
  // A privileged pod gets none of the host's devices, and may use all of its guest's. containerd knows the second key
  // from 1.7, as Cube needs anyway, and starts without CRI if that stands alone.
  const std::string no_host_devices = "privileged_without_host_devices";
  const bool declined = std::ranges::any_of(
      handler, [&](const auto& one) { return lower(one.first.front()) == no_host_devices && one.second != "true"; });
  keys[{no_host_devices}] = "true";
  if (!declined) keys[{no_host_devices + "_all_devices_allowed"}] = "true";
  return set_handler(draft, "cube", std::move(keys), handler);
}

void CubeSpec::examine(const ProfileSpec& profile, Examination& node) const {
  const Due loaded = due_unless_loaded(profile, "kvm");
  const Finding no_pvm = fails("the module kvm_pvm is not loaded",
                               "use a node image with the PVM kernel, and add kvm_pvm to kernelModules");
  node.add("cube", "pvm", loaded, node.has("/sys/module/kvm_pvm") ? passes("kvm_pvm is loaded") : no_pvm);
  node.add("cube", "virtualisation", loaded,
           node.has("/dev/kvm") ? node.virtualisation() : fails("there is no /dev/kvm", "it comes with kvm_pvm"));
  std::string program = node.of_handler("cube", {"runtime_path"});
  if (program.empty()) program = cube_shim;
  node.add("cube", "shim", Due::BeforeChange,
           node.has_program(program) ? passes(program)
                                     : fails(cat(program, " is not a program on the node"), run_cube_installer));
  node.add("cube", "containerd", Due::BeforeChange, containerd_for_cube(node.facts));
  node.add("cube", "handler", Due::AfterChange, cube_handler(node, *this));
  node.add("cube", "socket", Due::ForLabel,
           node.has(cube_socket)
               ? passes(cube_socket)
               : fails(cat("there is no ", cube_socket), "see journalctl -u cube-cri-runtime-resource"));
  node.add("cube", "units", Due::ForLabel, cube_units(node.facts));
}

SharedRuntimeSpec cube_behind(const Strings& handlers) {
  return is_among("cube", handlers) ? usual_spec<CubeSpec>() : nullptr;
}

RuntimeGuess guess_cube(const Examination& node) {
  return {usual_spec<CubeSpec>(), node.has(cube_folder) || is_among("cube", node.handlers())};
}

}  // namespace

const Runtime cube_runtime = {.name = "cube",
                              .about = "Cube, which its own installer brings.",
                              .codec = cube_codec,
                              .rivalry = {{"GPU pods do not run in a Cube guest", usual_spec<CubeSpec>}},
                              .guess = guess_cube,
                              .behind = cube_behind};

}  // namespace nodesmith
