#include "agent/cli/document_kind.h"

#include "render/owners/node_profile.h"
#include "render/spec/kinds.h"

namespace nodesmith {

std::optional<DocumentKind> document_kind(const std::string& name) {
  constexpr const char* bke = "bke.bocloud.com/v1beta1";
  if (lower(name) == "nodeprofile") return {{"nodesmith.dev/v1alpha1", "NodeProfile", node_profile_codec().shape}};
  if (is_among(lower(name), {"kubeletconfig", "kct"})) return {{bke, "KubeletConfig", kubelet_config_codec().shape}};
  if (is_among(lower(name), {"containerdconfig", "cct"}))
    return {{bke, "ContainerdConfig", containerd_config_codec().shape}};
  return std::nullopt;
}

}  // namespace nodesmith
