// Cube. Tencent's installer brings it; we verify that, and add the handler where it is missing.
#include "render/features/units.h"
#include "render/runtimes/runtime.h"

namespace nodesmith {
namespace {

using Due = Check::Due;

constexpr const char* type = "io.containerd.cube.rs";
constexpr const char* shim = "/opt/cube-cri/current/bin/containerd-shim-cube-rs";
constexpr const char* installer = "label the node agc.cloud.tencent.com/cube=true, and let Cube's installer finish";

std::vector<Advertisement> advertisements(const RuntimesSpec& runtimes) {
  Advertisement advertisement =
      advertisement_named("cube", runtimes.cube.value(), {{"cpu", "250m"}, {"memory", "768Mi"}});
  // The class also serves the nodes that the installer alone has prepared.
  advertisement.class_selector = {{"agc.cloud.tencent.com/cube-ready", "true"}};
  advertisement.ready.insert(advertisement.class_selector.begin(), advertisement.class_selector.end());
  advertisement.ceded_under = {{"agc.cloud.tencent.com/cube", "true"}};
  advertisement.handler = "cube";
  advertisement.smoke_requests = {{"cpu", "10m"}, {"memory", "64Mi"}};
  advertisement.smoke_limits = {{"cpu", "1"}, {"memory", "512Mi"}};
  return {advertisement};
}

Finding containerd_version(const Facts& facts) {
  if (!facts.containerd_version()) return warns("containerd's version is not known", "Cube needs 1.7 or later");
  const std::string seen = "containerd is " + facts.containerd_version()->text();
  if (facts.containerd_version() >= Version{1, 7}) return passes(seen);
  return fails(seen + ", which cannot leave a sandbox to its shim", "Cube needs 1.7 or later");
}

Status handlers(const RuntimesSpec& runtimes, ConfigDraft& draft, const RenderContext& context) {
  const CubeSpec& cube = runtimes.cube.value();
  if (!keys_of_handler(draft.setup(), "cube").empty()) return set_handler(draft, "cube", {}, cube.handler);
  context.require_containerd({1, 7}, cube.place, "Cube");

  const bool before_v2 = draft.setup().before_v2();
  if (before_v2) {
    const std::string& unit = context.facts.containerd_unit;
    TRY(context.declare({cat(unit_folder, '/', unit, ".d/20-nodesmith-cube.conf"),
                         "[Service]\nEnvironment=\"ENABLE_CRI_SANDBOXES=1\"\n",
                         {.reload = true, .restart = {unit}}},
                        true));
  }
  return set_handler(draft, "cube",
                     {{{"runtime_type"}, toml_string(type)},
                      {{"runtime_path"}, toml_string(shim)},
                      {{before_v2 ? "sandbox_mode" : "sandboxer"}, toml_string("shim")}},
                     cube.handler);
}

Finding units(const Facts& facts) {
  const Strings names = {"cube-cri-runtime-resource.service", "cubesandbox-shim-watchdog.service"};
  if (!facts.unit_runs) return warns("a folder does not tell whether Cube's units run", "ask on the node");
  for (const auto& name : names) {
    if (!facts.unit_runs(name)) return fails(name + " is not running", "see journalctl -u " + name);
  }
  return passes(join(names, " and ") + " are running");
}

Finding handler(const Examination& node, const CubeSpec& cube) {
  Finding defined = node.handler("cube");
  if (defined.verdict != Check::Verdict::Pass || cube.handler.contains({"runtime_type"})) return defined;
  const std::string remedy = "take that handler out of containerd's config, or mend it with cube.handler";
  if (node.of_handler("cube", {"runtime_type"}) != type) return fails(cat(defined.seen, ", not ", type), remedy);
  const bool own_sandboxes =
      is_among("shim", {node.of_handler("cube", {"sandboxer"}), node.of_handler("cube", {"sandbox_mode"})});
  return own_sandboxes ? defined : warns("the handler cube does not leave its sandboxes to the shim", remedy);
}

void examine(const ProfileSpec& profile, Examination& node) {
  const Due loaded = due_unless_loaded(profile, "kvm");
  const Finding no_pvm = fails("the module kvm_pvm is not loaded",
                               "use a node image with the PVM kernel, and add kvm_pvm to kernelModules");
  node.add("cube", "pvm", loaded, node.has("/sys/module/kvm_pvm") ? passes("kvm_pvm is loaded") : no_pvm);
  node.add("cube", "virtualisation", loaded,
           node.has("/dev/kvm") ? node.virtualisation() : fails("there is no /dev/kvm", "it comes with kvm_pvm"));
  std::string program = node.of_handler("cube", {"runtime_path"});
  if (program.empty()) program = shim;
  node.add(
      "cube", "shim", Due::BeforeChange,
      node.has_program(program) ? passes(program) : fails(cat(program, " is not a program on the node"), installer));
  node.add("cube", "containerd", Due::BeforeChange, containerd_version(node.facts));
  node.add("cube", "handler", Due::AfterChange, handler(node, profile.runtimes.cube.value()));
  node.add("cube", "socket", Due::ForLabel,
           node.has(cube_socket)
               ? passes(cube_socket)
               : fails(cat("there is no ", cube_socket), "see journalctl -u cube-cri-runtime-resource"));
  node.add("cube", "units", Due::ForLabel, units(node.facts));
}

bool guess(const Examination& node, RuntimesSpec& runtimes) {
  runtimes.cube.emplace();
  return node.has(cube_folder) || is_among("cube", node.handlers());
}

}  // namespace

const Runtime cube_runtime = {.name = "cube",
                              .exclusive = true,
                              .is_in = [](const RuntimesSpec& all) { return all.cube.has_value(); },
                              .advertisements = advertisements,
                              .declare_handlers = handlers,
                              .examine = examine,
                              .guess = guess};

}  // namespace nodesmith
