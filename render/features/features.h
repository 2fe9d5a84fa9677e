// Features turn what owners ask for, and what is known of a node, into resources. They change nothing.
#pragma once

#include <functional>
#include <vector>

#include "render/features/resources.h"
#include "render/spec/spec.h"

namespace nodesmith {

class ConfigDraft;

/// The unit that the specs name for the kubelet, if they do.
std::optional<std::string> declared_kubelet_unit(const std::vector<Spec>& specs);

// The features, each in its own file.
Status files_feature(const Spec& spec, const RenderContext& context);
Status units_feature(const Spec& spec, const RenderContext& context);
/// After the files and units of all owners, since each may bear on any unit.
Status unit_effects_feature(const Spec& spec, const RenderContext& context);
Status system_feature(const Spec& spec, const RenderContext& context);
Status boot_modules_feature(const Spec& spec, const RenderContext& context);
Status kubelet_unit_feature(const Spec& spec, const RenderContext& context);
Status kubelet_config_feature(const Spec& spec, const RenderContext& context);
Status containerd_unit_feature(const Spec& spec, const RenderContext& context);
/// `add_handlers` sets the keys of the runtimes. It is empty if they have none.
Status containerd_config_feature(const Spec& spec, const RenderContext& context,
                                 const std::function<Status(ConfigDraft&)>& add_handlers);
/// After all others.
Status lasting_feature(const Spec& spec, const RenderContext& context);

}  // namespace nodesmith
