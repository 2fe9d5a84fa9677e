// Judges what has been gathered about a node. All of it is pure. docs/reference/doctor.md lists the checks.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "agent/doctor/cluster_view.h"
#include "render/runtimes/advertisement.h"
#include "render/runtimes/check.h"

namespace nodesmith {

/// What the node is for, and what it has.
struct Purpose {
  std::vector<Advertisement> advertisements;
  bool declared = false;  ///< By profiles. Otherwise the advertisements are guessed from its handlers.
  std::map<std::string, Labels> selectors;  ///< The profiles' node selectors, by owner.
  std::size_t cards = 0;
  /// The hosts.toml that containerd reads for a registry. Empty if there is none.
  std::function<std::string(const std::string& registry)> hosts_file;

  [[nodiscard]] bool has(const std::string& advertisement) const;
  [[nodiscard]] bool is_for_gpus() const { return cards > 0 || has("nvidia") || has("qgpu"); }
};

/// Whether pods can come to the Node at all, and whether their images do.
Checks judge_node(const ClusterView& view, const Purpose& purpose);
/// RuntimeClasses and ready labels.
Checks judge_advertisements(const ClusterView& view, const Purpose& purpose);
/// Allocators, what is free, and what of Cube has strayed onto a GPU node.
Checks judge_gpus(const ClusterView& view, const Purpose& purpose);

}  // namespace nodesmith
