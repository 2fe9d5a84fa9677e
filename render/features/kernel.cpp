#include "render/features/kernel.h"

#include <algorithm>
#include <array>

#include "render/features/owner_lists.h"
#include "render/formats/quantity.h"
#include "render/node/kube_proxy.h"

namespace nodesmith {
namespace {

/// The sysctls whose names start so exist only while the module is loaded.
constexpr auto sysctl_modules = std::to_array<std::pair<std::string_view, const char*>>({
    {"net.bridge.", "br_netfilter"},
    {"net.netfilter.nf_conntrack_", "nf_conntrack"},
    {"net.nf_conntrack_max", "nf_conntrack"},
    {"net.ipv4.vs.", "ip_vs"},
    {"net.sctp.", "sctp"},
    {"net.mpls.", "mpls_router"},
    {"net.rds.", "rds"},
    {"net.tipc.", "tipc"},
    {"net.smc.", "smc"},
    {"sunrpc.", "sunrpc"},
    {"fs.nfs.nlm_", "lockd"},
    {"fs.nfs.nsm_", "lockd"},
    {"fs.nfs.nfs_", "nfs"},
    {"fs.xfs.", "xfs"},
    {"dev.raid.", "md_mod"},
});

/// Helm prints a number from a million on as 2.097152e+06, which no kernel takes.
std::string as_the_kernel_reads(const std::string& value) {
  const auto count = contains(value, "e+") ? parse_count(value) : std::nullopt;
  return count ? cat(*count) : single_spaced(value);
}

void declare_module(const RenderContext& context, const std::string& name) {
  context.load_module(name);
  expect_of_kernel(context, "module", module_with_underscores(name), "true");
}

/// At boot, systemd-sysctl passes over a sysctl that does not exist yet. It runs after systemd-modules-load.
Status declare_module_of(const RenderContext& context, const std::string& sysctl) {
  const auto* const row =
      std::ranges::find_if(sysctl_modules, [&](const auto& one) { return sysctl.starts_with(one.first); });
  if (row == sysctl_modules.end()) return {};
  const std::string module = row->second;
  const auto is_it = [&](const std::string& name) { return module_with_underscores(name) == module; };
  if (std::ranges::any_of(context.resources.boot_modules, is_it)) return {};
  if (TRY(modules_at_boot(context.node, /*only_others=*/true)).contains(module)) return {};
  const bool is_built_in = context.facts.live &&
                           TRY(context.node.stat("/proc/sys/" + swap_dots_and_slashes(sysctl))).exists() &&
                           !TRY(context.node.stat(cat("/sys/module/", module, "/initstate"))).exists();
  if (!is_built_in) declare_module(context, module);
  return {};
}

/// Where its config is on the node, the setting's reader knows for sure.
void warn_of_kube_proxy(const RenderContext& context, const Setting& setting) {
  const auto theirs = kube_proxy_sysctl(context.node, Yaml(), setting.name);
  if (!theirs || sysctl_shows(setting.name, theirs->value, setting.value) || find_kube_proxy_config(context.node))
    return;
  context.warn(Reason::Risky, "sysctl " + setting.name, "by default, kube-proxy sets it each time that it starts",
               cat("if the node runs kube-proxy, make ", theirs->field, " in its config agree"));
}

/// Installers run `sysctl --system`, some at each start of the kubelet, and that reads /etc/sysctl.conf last.
Status declare_last_sysctls(const RenderContext& context, const std::vector<Setting>& settings) {
  const BootSysctls last = TRY(sysctls_after_reload(context.node));
  std::string lines;
  for (const auto& setting : settings) {
    const auto theirs = last.find(setting.name);
    if (theirs != last.end() && theirs->second.file == sysctl_conf &&
        !sysctl_shows(setting.name, theirs->second.value, setting.value))
      lines += cat(setting.name, " = ", setting.value, '\n');
  }
  const std::string path = lines.empty() ? "" : TRY(context.node.follow(sysctl_conf));
  // A profile that gives the whole file contradicts itself, and is refused.
  if (lines.empty() || std::ranges::count(context.resources.files, path, &WholeFile::path) > 0) return {};
  context.resources.keys.push_back({.path = path,
                                    .key = {context.resources.owner},
                                    .value = lines,
                                    .effects = {.write_after_probes = true},
                                    .format = KeyFormat::Blocks});
  return {};
}

/// systemd-sysctl applies a glob only to the sysctls that no line names. So one that a file of someone else's names
/// needs a line of ours too. Returns those lines.
Result<std::string> declare_matches(const RenderContext& context, const Setting& glob,
                                    const std::vector<Setting>& named) {
  std::string lines;
  const BootSysctls theirs = TRY(sysctls_after_reload(context.node));
  for (const auto& [name, other] : theirs) {
    if (is_glob(name) || !glob_covers(glob.name, name) || std::ranges::count(named, name, &Setting::name) > 0) continue;
    if (!is_sysctl_list(other.file)) lines += cat(name, " = ", glob.value, '\n');
  }
  if (!context.facts.live) {
    context.resources.settings.push_back(glob);
    return lines;
  }
  const Strings matches = sysctls_matching(context.node, glob.name);
  if (matches.empty())
    context.resources.missing_prerequisites.push_back(
        {Reason::SysctlFailed, "sysctl " + glob.name, "no sysctl of the node's kernel matches it"});
  for (const auto& name : matches) {
    const bool is_another_owners = theirs.contains(name) && is_sysctl_list(theirs.at(name).file);
    if (std::ranges::count(named, name, &Setting::name) == 0 && !is_another_owners)
      context.resources.settings.push_back({glob.kind, name, glob.value, /*is_match=*/true});
  }
  return lines;
}

}  // namespace

void expect_of_kernel(const RenderContext& context, const std::string& kind, const std::string& name,
                      std::string value) {
  const Expectation one{Expectation::Of::Kernel,
                        cat(kind, '.', name),
                        {kind, name},
                        std::move(value),
                        name.ends_with("_key") || name.ends_with("_secret")};
  auto& all = context.resources.expectations;
  if (std::ranges::find(all, one) == all.end()) all.push_back(one);
}

Status declare_kernel_settings(const Spec& spec, const RenderContext& context) {
  for (const auto& name : spec.host.kernel_modules) declare_module(context, name);
  if (spec.host.sysctls.empty()) return {};
  std::string text(profile_notice);
  std::vector<Setting> settings;
  for (const auto& [written, value] : spec.host.sysctls) {
    const Setting& setting =
        settings.emplace_back(Setting{Setting::Kind::Sysctl, sysctl_with_dots(written), as_the_kernel_reads(value)});
    text += cat(setting.name, " = ", setting.value, '\n');
    TRY(declare_module_of(context, setting.name));
    if (!is_glob(setting.name)) context.resources.settings.push_back(setting);
    expect_of_kernel(context, "sysctl", setting.name, json_string(setting.value));
    warn_of_kube_proxy(context, setting);
  }
  for (const auto& setting : settings) {
    if (is_glob(setting.name)) text += TRY(declare_matches(context, setting, settings));
  }
  TRY(context.declare({sysctl_list_of(spec.owner), text, {.write_after_probes = true}}));
  return declare_last_sysctls(context, settings);
}

}  // namespace nodesmith
