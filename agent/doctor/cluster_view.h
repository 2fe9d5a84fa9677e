// One node as its cluster sees it. It takes no more than the node authorizer lets a kubelet read.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/engine/node/node.h"
#include "render/spec/labels.h"

namespace nodesmith {

/// Of extended resources, which are whole numbers.
using Amounts = std::map<std::string, std::uint64_t>;
std::uint64_t amount_of(const Amounts& amounts, const std::string& resource);

struct PodView {
  struct FailedPull {
    std::string image;
    std::string message;  ///< Masked.
  };

  std::string name_space;
  std::string name;
  std::string runtime_class;
  std::vector<Amounts> holders;  ///< What each container that holds an extended resource requests.
  bool ready = false;
  std::string trouble;  ///< Why a container waits, such as "CrashLoopBackOff"; or else the phase.
  std::vector<FailedPull> failed_pulls;

  [[nodiscard]] std::string key() const { return cat(name_space, '/', name); }
};

struct ClassView {
  std::string handler;
  Labels selector;
};

struct TaintView {
  std::string key;
  std::string value;
  std::string effect;
};

struct ClusterView {
  std::string name;
  bool registered = false;  ///< Otherwise the rest is empty.
  Labels labels;
  bool ready = false;
  std::string why_unready;  ///< Masked.
  bool cordoned = false;
  std::vector<TaintView> taints;  ///< Those that keep pods off.
  Amounts capacity;
  Amounts allocatable;
  std::vector<PodView> pods;  ///< Those that have not ended.
  /// The RuntimeClasses that were asked for or that a pod names. Nothing for one that does not exist.
  std::map<std::string, std::optional<ClassView>> classes;

  /// Empty if it has no such label.
  [[nodiscard]] std::string label(const std::string& key) const;
};

/// `kubeconfig` is a file of this process's, and must not be empty.
Result<ClusterView> view_with_kubeconfig(const std::string& kubeconfig, const std::string& name,
                                         const Strings& classes);
/// `kubeconfig`, and all that it names, is on the node.
Result<ClusterView> view_as_kubelet(const Node& node, const std::string& kubeconfig, const std::string& name,
                                    const Strings& classes);

}  // namespace nodesmith
