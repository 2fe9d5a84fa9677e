// What each distribution's file provides, and what it works with.
#pragma once

#include <string>
#include <string_view>

#include "render/node/facts.h"

namespace nodesmith {

/// A row of the table in distributions.cpp.
struct DistributionKind {
  std::string_view name;
  /// What cannot be read counts as not there.
  bool (*detects)(const Facts&) = nullptr;
  /// Fills in what differs from kubeadm's layout. Null if nothing does.
  Status (*describe)(const Facts&, Distribution&) = nullptr;
};

extern const DistributionKind aks_kind, cos_kind, eks_kind, flatcar_kind, k0s_kind, k3s_kind, microk8s_kind, rke2_kind,
    tke_kind;

/// Empty if there is no such file.
std::string text_on_node(const Facts& facts, const std::string& path);
/// The `ID` of os-release.
std::string system_id(const Facts& facts);

/// For a distribution that brings its own daemons: a unit whose name starts with `prefix` runs one. Or it has left
/// `trace`, and since that may be a leftover, the node has no other kubelet.
bool is_in_charge(const Facts& facts, std::string_view prefix, const std::string& trace);

}  // namespace nodesmith
