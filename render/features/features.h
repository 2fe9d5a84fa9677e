// Features turn what owners ask for, and what is known of a node, into resources. They change nothing.
#pragma once

#include <vector>

#include "render/features/resources.h"
#include "render/node/facts.h"
#include "render/spec/spec.h"

namespace nodesmith {

/// The resources of each spec, in the same order.
Result<std::vector<Resources>> render_features(const std::vector<Spec>& specs, const Facts& facts);

/// The unit that the specs name for the kubelet, if they do.
std::optional<std::string> declared_kubelet_unit(const std::vector<Spec>& specs);

// The features, each in its own file.
Status files_feature(const Spec& spec, const RenderContext& context);
Status units_feature(const Spec& spec, const RenderContext& context);
Status system_feature(const Spec& spec, const RenderContext& context);
Status boot_modules_feature(const Spec& spec, const RenderContext& context);
Status kubelet_unit_feature(const Spec& spec, const RenderContext& context);
Status kubelet_config_feature(const Spec& spec, const RenderContext& context);
Status containerd_unit_feature(const Spec& spec, const RenderContext& context);
Status containerd_config_feature(const Spec& spec, const RenderContext& context);

}  // namespace nodesmith
