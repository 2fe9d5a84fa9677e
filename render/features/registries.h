// Registries: their hosts.toml files, and the `config_path` that makes containerd read them.
#pragma once

#include "render/features/config_draft.h"
#include "render/spec/spec.h"

namespace nodesmith {

Status declare_registries(RegistriesSpec spec, ConfigDraft& draft, const RenderContext& context);

/// containerd drops CRI if `config_path` stands beside inline mirrors or TLS settings. Under `migrateInline` this
/// takes them out of the draft and adds them to `spec`; otherwise it refuses.
Status migrate_inline_settings(RegistriesSpec& spec, ConfigDraft& draft);

}  // namespace nodesmith
