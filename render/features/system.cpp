// A profile's kernel modules, sysctls, host names, packages, images and scripts.
#include "render/features/features.h"
#include "render/formats/quantity.h"
#include "render/node/config_text.h"

namespace nodesmith {
namespace {

constexpr std::string_view notice = "# Managed by nodesmith. Edit the NodeProfile, not this file.\n";

/// Helm prints a number from a million on as 2.097152e+06, which no kernel takes.
std::string as_the_kernel_reads(const std::string& value) {
  const auto count = contains(value, "e+") ? parse_count(value) : std::nullopt;
  return count ? cat(*count) : single_spaced(value);
}

Status declare_sysctls(const Spec& spec, const RenderContext& context) {
  if (spec.host.sysctls.empty()) return {};
  std::string text(notice);
  for (const auto& [written, value] : spec.host.sysctls) {
    const Setting setting{Setting::Kind::Sysctl, sysctl_with_dots(written), as_the_kernel_reads(value)};
    text += cat(setting.name, " = ", setting.value, '\n');
    context.resources.settings.push_back(setting);
  }
  // It must sort after 99-sysctl.conf, which is /etc/sysctl.conf.
  return context.declare(
      {cat("/etc/sysctl.d/zz-nodesmith-", name_of(spec.owner), ".conf"), text, {.write_after_probes = true}});
}

Status declare_hosts(const Spec& spec, const RenderContext& context) {
  if (spec.host.hosts_entries.empty()) return {};
  TRY(read_config_text(context.node, "/etc/hosts"));
  std::string lines;
  for (const auto& entry : spec.host.hosts_entries) lines += cat(entry.ip, ' ', join(entry.hostnames, " "), '\n');
  context.resources.keys.push_back({.path = TRY(context.node.follow("/etc/hosts")),
                                    .key = {spec.owner},
                                    .value = lines,
                                    .seed = "127.0.0.1 localhost\n::1 localhost\n",
                                    .format = KeyFormat::Blocks});
  return {};
}

}  // namespace

Status system_feature(const Spec& spec, const RenderContext& context) {
  context.resources.packages = spec.host.packages;
  context.resources.scripts = spec.host.scripts;
  for (const auto& image : spec.host.images) {
    if (!image.reference.empty()) {
      context.resources.images.push_back({image.reference});
      continue;
    }
    for (auto& archive : TRY(context.choose(image.artifacts, spec.host.download, image.place)))
      context.resources.images.push_back({"", std::move(archive)});
  }
  for (const auto& name : spec.host.kernel_modules) context.load_module(name);
  TRY(declare_sysctls(spec, context));
  return declare_hosts(spec, context);
}

Status boot_modules_feature(const Spec& spec, const RenderContext& context) {
  if (context.resources.boot_modules.empty()) return {};
  return context.declare({cat("/etc/modules-load.d/nodesmith-", name_of(spec.owner), ".conf"),
                          cat(notice, join(context.resources.boot_modules, "\n"), '\n'),
                          {.write_after_probes = true}});
}

}  // namespace nodesmith
