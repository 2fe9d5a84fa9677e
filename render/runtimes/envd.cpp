// envd, its launcher and its script, in a folder that sandboxes mount. None of them runs on the node.
#include <array>

#include "base/envd_files.h"
#include "render/node/mount_table.h"
#include "render/runtimes/runtime.h"
#include "templates/templates.h"

namespace nodesmith {
namespace {

using Part = ArtifactInstall::Part;

constexpr const char* folder = "/opt/nodesmith/envd";
constexpr std::array names = {envd::envd_name, envd::launcher_name, envd::script_name};

Status declare(const Spec& spec, const RenderContext& context) {
  const EnvdSpec& wanted = spec.runtimes.envd.value();
  // A sandbox's mount holds on to the folder, so what is switched lies within it.
  context.resources.installs.push_back(
      {.path = TRY(context.node.locate(path_under(folder, "current"))),
       .artifacts = {TRY(context.choose_one(wanted.artifacts, spec.host.download, wanted.place))},
       .parts = {{Part::Kind::Artifact, envd::envd_name},
                 {Part::Kind::OwnProgram, envd::launcher_name},
                 {Part::Kind::Script, envd::script_name, cat(templates::envd_run_sh)}}});
  for (const char* name : names)
    TRY(context.declare({.path = path_under(folder, name), .content = cat("current/", name), .is_link = true}, true));
  return {};
}

/// A sandbox's mount inherits these options.
Finding mount_options(const Examination& node) {
  const std::string path = node.facts.files->follow(folder).value_or(folder);
  NodeMount nearest;
  for (const auto& mount : mounts_of(*node.facts.files).value_or(std::vector<NodeMount>())) {
    const bool holds = mount.point == "/" || is_at_or_under(path, mount.point);
    if (holds && mount.point.size() >= nearest.point.size()) nearest = mount;
  }
  for (const auto& [option, word] : {std::pair{"ro", "read-only"}, {"noexec", "noexec"}}) {
    if (is_among(option, nearest.options))
      return fails(cat(folder, " is on ", nearest.point, ", which is mounted ", word),
                   "mount it otherwise, or use the sidecar");
  }
  return passes(cat(folder, " may hold programs"));
}

Finding files(const Examination& node) {
  for (const char* name : names) {
    const std::string path = path_under(folder, name);
    if (!node.has_program(path)) return fails(path + " is not a program", "apply the profile again");
  }
  return passes(cat(folder, " has envd, its launcher and its script"));
}

}  // namespace

const Runtime envd_runtime = {
    .name = "envd",
    .is_in = [](const RuntimesSpec& all) { return all.envd.has_value(); },
    .advertisements = [](const RuntimesSpec& /*all*/) { return std::vector{advertisement_named("envd", {})}; },
    .declare = declare,
    .examine =
        [](const ProfileSpec& /*profile*/, Examination& node) {
          node.add("envd", "folder", Check::Due::BeforeChange, mount_options(node));
          node.add("envd", "files", Check::Due::AfterChange, files(node));
        },
    .guess =
        [](const Examination& node, RuntimesSpec& all) {
          if (node.has(folder)) all.envd.emplace();
          return all.envd.has_value();
        }};

}  // namespace nodesmith
