// The table of fields for the `spec` of a NodeProfile.
#pragma once

#include "render/spec/codec.h"
#include "render/spec/spec.h"

namespace nodesmith {

Codec<ProfileSpec> node_profile_codec();

}  // namespace nodesmith
