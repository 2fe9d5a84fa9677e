// Kata, Cube, NVIDIA, qGPU and envd, as the rest of the program sees them: without their names.
#pragma once

#include <map>
#include <string>

#include "render/features/config_draft.h"
#include "render/runtimes/advertisement.h"
#include "render/runtimes/check.h"

namespace nodesmith {

/// All but their keys in containerd's config.
Status runtimes_feature(const Spec& spec, const RenderContext& context);
[[nodiscard]] bool has_handlers(const RuntimesSpec& runtimes);
Status declare_handlers(const RuntimesSpec& runtimes, ConfigDraft& draft, const RenderContext& context);

// By the names of advertisements.
/// Whether one node cannot have both.
bool are_rivals(const std::string& one, const std::string& other);
/// Whether pods hold devices that it has handed out, so that a node gives it up only when drained.
bool allocates_devices(const std::string& advertisement);

/// The links, with their targets, that a node lacks and must have before systemd reloads. Without them a reload cuts
/// running containers off their cards.
std::map<std::string, std::string> missing_device_links(const NodeFiles& node);

}  // namespace nodesmith
