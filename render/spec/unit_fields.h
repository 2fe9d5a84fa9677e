// Fields that each stand for one setting of a systemd unit. The kubelet's and containerd's services share them.
#pragma once

#include "render/spec/codec.h"
#include "render/spec/spec.h"

namespace nodesmith {

/// The fields for these settings, which are named as systemd names them. "CustomExtra" is the map of all others.
Fields<ServiceSpec> unit_fields(const Strings& settings);

/// A rule for the name of a unit.
std::string unit_name(const std::string& name);
/// The name of a unit. As for systemctl, one with no type is a service.
Codec<std::string> unit_codec();

}  // namespace nodesmith
