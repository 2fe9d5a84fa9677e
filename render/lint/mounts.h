// Which volume a path in a container is on.
#pragma once

#include <optional>
#include <string>

#include "render/lint/field.h"

namespace nodesmith {

/// Its paths are normal and absolute. They start at the node's root for a hostPath, and else at the volume's.
struct MountedPath {
  DocumentField mount;
  DocumentField volume;  ///< Absent if the pod does not declare it.
  std::string root;      ///< What the mount shows.
  std::string path;

  [[nodiscard]] const std::string& volume_name() const { return mount["name"].text(); }
  [[nodiscard]] bool on_node() const { return volume["hostPath"].present(); }
};

/// With a leading slash, and without ".", ".." or a trailing one.
std::string normal_path(const std::string& path);

/// By the innermost mount. Nothing if `path` is in the container's own file system.
std::optional<MountedPath> mounted_path(const DocumentField& pod, const DocumentField& container,
                                        const std::string& path);

}  // namespace nodesmith
