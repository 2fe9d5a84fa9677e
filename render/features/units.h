// Makes a service's settings the effective ones, whatever other drop-ins the node has.
#pragma once

#include <string>

#include "render/features/resources.h"

namespace nodesmith {

/// Declares `path`, the unit's file or one of its drop-ins, with the service's settings and those `defaults` that it
/// does not set. A drop-in has no default for what the node sets. Settings that another drop-in would override are
/// repeated in a last one, with a warning.
Status declare_unit_settings(const RenderContext& context, const std::string& unit, const std::string& path,
                             const ServiceSpec& service, UnitSettings defaults);

/// Declares the links that the `[Install]` section among `settings` asks for, or that they are not there.
Status declare_unit_links(const RenderContext& context, const std::string& unit, const UnitSettings& settings,
                          bool enabled);

/// The drop-in that sorts after all usual ones, `override.conf` included.
std::string last_drop_in(const std::string& unit);

}  // namespace nodesmith
