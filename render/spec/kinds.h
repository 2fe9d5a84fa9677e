// The table of fields for the `spec` of each kind of document.
#pragma once

#include "render/spec/codec.h"
#include "render/spec/spec.h"

namespace nodesmith {

Codec<ProfileSpec> node_profile_codec();
Codec<KubeletSpec> kubelet_config_codec();
Codec<ContainerdSpec> containerd_config_codec();

// Parts that have a file of their own.
Codec<RegistriesSpec> registries_codec();
Codec<Reference> reference_codec(std::string_view default_about);

}  // namespace nodesmith
