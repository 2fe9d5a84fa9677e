#include "render/features/resources.h"

#include "base/secrets.h"

namespace nodesmith {

void Effects::add(const Effects& more) {
  reload = reload || more.reload;
  write_after_probes = write_after_probes || more.write_after_probes;
  stage_in_parent = stage_in_parent || more.stage_in_parent;
  for (const auto& unit : more.restart) add_once(restart, unit);
  for (const auto& unit : more.refresh) add_once(refresh, unit);
}

std::string swap_dots_and_slashes(std::string name) {
  for (char& c : name) {
    if (c == '.' || c == '/') c = c == '.' ? '/' : '.';
  }
  return name;
}

std::string sysctl_with_dots(const std::string& name) {
  return name.find('.') < name.find('/') ? name : swap_dots_and_slashes(name);
}

Status RenderContext::declare(WholeFile file, bool replace_link) const {
  file.path = TRY(replace_link ? node.locate(file.path) : node.follow(file.path));
  if (!file.mode && !file.is_link && has_credential(file.content)) {
    // A file that was there stays readable to its group, which may be how its service gets at it.
    const FileState present = TRY(node.entry(file.path, NodeFiles::Bytes::Skip));
    file.mode = present.is_file() ? present.mode & ~07U : 0600;
  }
  const FileState state =
      file.is_link ? FileState::link(file.content) : FileState::file(file.content, file.mode.value_or(0644));
  node.put(file.path, file.absent ? FileState() : state);
  resources.files.push_back(std::move(file));
  return {};
}

Result<std::vector<Artifact>> RenderContext::choose(std::vector<Artifact> artifacts, const DownloadSpec& download,
                                                    const std::string& place) const {
  Strings available;
  for (auto& artifact : artifacts) {
    add_once(available, artifact.architecture);
    artifact.download = download;
  }
  std::erase_if(artifacts, [&](const Artifact& one) { return !is_among(one.architecture, {"", facts.architecture}); });
  if (!artifacts.empty()) return artifacts;
  return fail(Reason::WrongArchitecture, place,
              cat("the node is ", facts.architecture, ", and there are artifacts only for ", join(available, " and ")),
              "add one, or give this profile a pool of one architecture");
}

Result<Artifact> RenderContext::choose_one(const std::vector<Artifact>& artifacts, const DownloadSpec& download,
                                           const std::string& place) const {
  const auto chosen = TRY(choose(artifacts, download, place));
  if (chosen.size() == 1) return chosen.front();
  return fail(Reason::WrongArchitecture, place,
              cat(chosen.size(), " artifacts are for ", facts.architecture, ", and a file takes one"),
              "give each its arch");
}

void RenderContext::require_containerd(Version least, const std::string& place, std::string_view what_for) const {
  if (facts.containerd_version().value_or(least) >= least) return;
  resources.missing_prerequisites.push_back({Reason::RequirementFailed, place,
                                             cat("containerd is ", facts.containerd_version().value_or(least).text(),
                                                 ", and ", what_for, " needs ", least.text(), " or later")});
}

void RenderContext::load_module(const std::string& name, bool now) const {
  add_once(resources.boot_modules, name);
  if (now) resources.settings.push_back({Setting::Kind::Module, module_with_underscores(name), Setting::on});
}

void RenderContext::warn(Reason reason, std::string place, std::string message, std::string hint) const {
  resources.warnings.push_back({reason, std::move(place), std::move(message), std::move(hint)});
}

}  // namespace nodesmith
