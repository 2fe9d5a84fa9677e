// A runtime's handler in containerd's config.
#include "render/runtimes/runtime.h"

namespace nodesmith {
namespace {

void gather(const ContainerdSetup& setup, const std::string& name, const TomlKey& table, HandlerKeys& keys) {
  for (const auto& member : setup.members(config_key::handler(name, table))) {
    const TomlKey key = table + TomlKey{member};
    const ConfigKey spelt = config_key::handler(name, key);
    const ConfigPart& part = setup.parts[setup.deciding_part(spelt)];
    if (const auto* value = part.file.find(spelt(part.version)); value != nullptr && !value->inline_table) {
      keys[key] = value->canonical;
    } else {
      gather(setup, name, key, keys);
    }
  }
}

/// In containerd 1.x, defining any runtime drops the built-in one. Each owner of a handler holds this key, also where
/// it is there already, so that it stays until the last of them goes.
Status keep_runc(ConfigDraft& draft) {
  const ContainerdSetup& setup = draft.setup();
  if (!setup.before_v2() || setup.has_legacy_default()) return {};
  const ConfigKey type = config_key::handler("runc", {"runtime_type"});
  if (const std::string present = setup.string(type); !present.empty()) return draft.set(type, toml_string(present));
  const bool built_in = setup.handlers().empty();
  return built_in ? draft.set(type, toml_string("io.containerd.runc.v2")) : Status();
}

}  // namespace

HandlerKeys keys_of_handler(const ContainerdSetup& setup, const std::string& name) {
  HandlerKeys keys;
  gather(setup, name, {}, keys);
  return keys;
}

Status set_handler(ConfigDraft& draft, const std::string& name, HandlerKeys keys, const HandlerKeys& overrides) {
  for (const auto& one : overrides) {
    std::erase_if(keys, [&](const auto& usual) {
      return is_within(usual.first, one.first) || is_within(one.first, usual.first);
    });
  }
  keys.insert(overrides.begin(), overrides.end());
  if (keys.empty()) return {};
  TRY(keep_runc(draft));
  // The handler's own keys come before its tables, as one would write them.
  for (const bool nested : {false, true}) {
    for (const auto& [key, value] : keys) {
      const ConfigKey spelt = config_key::handler(name, key);
      const ConfigPart& part = draft.setup().parts[draft.setup().deciding_part(spelt)];
      if ((key.size() > 1) == nested && (value || part.file.has(spelt(part.version)))) TRY(draft.set(spelt, value));
    }
  }
  return {};
}

}  // namespace nodesmith
