#include "render/lint/mounts.h"

#include <filesystem>

#include "base/node_files.h"

namespace nodesmith {

std::string normal_path(const std::string& path) {
  return std::filesystem::path(cat("/./", path, "/")).lexically_normal().parent_path();
}

std::optional<MountedPath> mounted_path(const DocumentField& pod, const DocumentField& container,
                                        const std::string& path) {
  const std::string wanted = normal_path(path);
  std::optional<MountedPath> found;
  std::size_t longest = 0;
  for (const auto& mount : container["volumeMounts"].items()) {
    const std::string point = normal_path(mount["mountPath"].text());
    if (!mount["mountPath"].present() || !is_at_or_under(wanted, point) || point.size() < longest) continue;
    longest = point.size();
    const DocumentField volume = pod["volumes"].named(mount["name"].text());
    const std::string root =
        normal_path(cat(volume["hostPath"]["path"].text(), '/', mount["subPath"].text(), mount["subPathExpr"].text()));
    found = MountedPath{mount, volume, root, normal_path(cat(root, '/', wanted.substr(point.size())))};
  }
  return found;
}

}  // namespace nodesmith
