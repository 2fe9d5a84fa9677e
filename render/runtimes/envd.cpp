// envd, its launcher and its script, in a folder that sandboxes mount. None of them runs on the node.
#include <array>

#include "base/envd_files.h"
#include "render/node/mount_table.h"
#include "render/runtimes/fields.h"
#include "templates/templates.h"

namespace nodesmith {
namespace {

constexpr std::array envd_programs = {envd::envd_name, envd::launcher_name, envd::script_name};

struct EnvdSpec : RuntimeSpec {
  std::vector<Artifact> artifacts;

  [[nodiscard]] std::vector<Advertisement> advertisements() const override { return {advertisement_named("envd")}; }
  Status declare(const DownloadSpec& download, const RenderContext& context) const override;
  void examine(const ProfileSpec& profile, Examination& node) const override;
};

Codec<SharedRuntimeSpec> envd_codec() {
  return runtime_codec(object<EnvdSpec>(
      {required(field("artifacts", &EnvdSpec::artifacts, artifacts_codec(), "The envd program: one for each node."))},
      [](const Cursor& cursor, EnvdSpec& envd) {
        return require_one_of(cursor, {{"artifacts", !envd.artifacts.empty()}});
      }));
}

Status EnvdSpec::declare(const DownloadSpec& download, const RenderContext& context) const {
  using Part = ArtifactInstall::Part;
  // A sandbox's mount holds on to the folder, so what is switched lies within it.
  context.resources.installs.push_back(
      {.path = TRY(context.node.locate(path_under(envd::node_folder, "current"))),
       .artifacts = {TRY(context.choose_one(artifacts, download, place))},
       .parts = {{Part::Kind::Artifact, envd::envd_name},
                 {Part::Kind::OwnProgram, envd::launcher_name},
                 {Part::Kind::Script, envd::script_name, cat(templates::envd_run_sh)}}});
  for (const char* name : envd_programs)
    TRY(context.declare(
        {.path = path_under(envd::node_folder, name), .content = cat("current/", name), .is_link = true}, true));
  return {};
}

/// A sandbox's mount inherits these options.
Finding envd_mount(const Examination& node) {
  const std::string path = node.facts.files->follow(envd::node_folder).value_or(envd::node_folder);
  NodeMount nearest;
  for (const auto& mount : mounts_of(*node.facts.files).value_or(std::vector<NodeMount>())) {
    if (is_at_or_under(path, mount.point) && mount.point.size() >= nearest.point.size()) nearest = mount;
  }
  for (const auto& [option, word] : {std::pair{"ro", "read-only"}, {"noexec", "noexec"}}) {
    if (is_among(option, nearest.options))
      return fails(cat(envd::node_folder, " is on ", nearest.point, ", which is mounted ", word),
                   "mount it otherwise, or use the sidecar");
  }
  return passes(cat(envd::node_folder, " may hold programs"));
}

Finding envd_files(const Examination& node) {
  for (const char* name : envd_programs) {
    const std::string path = path_under(envd::node_folder, name);
    if (!node.has_program(path)) return fails(path + " is not a program", "apply the profile again");
  }
  return passes(cat(envd::node_folder, " has envd, its launcher and its script"));
}

void EnvdSpec::examine(const ProfileSpec& /*profile*/, Examination& node) const {
  node.add("envd", "folder", Due::BeforeChange, envd_mount(node));
  node.add("envd", "files", Due::AfterChange, envd_files(node));
}

RuntimeGuess guess_envd(const Examination& node) {
  return node.has(envd::node_folder) ? RuntimeGuess{usual_spec<EnvdSpec>(), true} : RuntimeGuess();
}

}  // namespace

const Runtime envd_runtime = {
    .name = "envd", .about = "envd for sandboxes, in /opt/nodesmith/envd.", .codec = envd_codec, .guess = guess_envd};

}  // namespace nodesmith
