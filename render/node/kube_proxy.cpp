#include "render/node/kube_proxy.h"

#include <algorithm>
#include <array>

#include "render/node/config_text.h"
#include "render/node/hardware.h"
#include "render/node/unit.h"

namespace nodesmith {
namespace {

using ProxyValue = std::optional<std::int64_t>;

struct ProxyRule {
  const char* sysctl;
  const char* field;
  ProxyValue (*value)(const NodeFiles& node, const Yaml& config);
};

/// A timeout of zero leaves the kernel's.
ProxyValue conntrack_seconds(const Yaml& config, const char* field, std::chrono::seconds fallback) {
  const auto given = parse_duration(config["conntrack"][field].text);
  const auto seconds = given ? std::chrono::duration_cast<std::chrono::seconds>(*given) : fallback;
  return seconds.count() > 0 ? ProxyValue(seconds.count()) : std::nullopt;
}

ProxyValue conntrack_max(const NodeFiles& node, const Yaml& config) {
  const auto per_core = parse_integer(config["conntrack"]["maxPerCore"].text).value_or(32768);
  if (per_core <= 0 || per_core > INT32_MAX) return std::nullopt;
  std::int64_t cpus = 0;
  for (const auto& [first, last] : parse_ranges(node.text(online_cpus)).value_or(Ranges{{0, 0}}))
    cpus += last - first + 1;
  return std::max(per_core * cpus, parse_integer(config["conntrack"]["min"].text).value_or(131072));
}

ProxyValue value_if(bool is_set, std::int64_t value = 1) { return is_set ? ProxyValue(value) : std::nullopt; }
bool uses_ipvs(const Yaml& config) { return config["mode"].text == "ipvs"; }
bool has_strict_arp(const Yaml& config) { return uses_ipvs(config) && config["ipvs"]["strictARP"].text == "true"; }
ProxyValue on_with_ipvs(const NodeFiles& /*node*/, const Yaml& config) { return value_if(uses_ipvs(config)); }

constexpr auto proxy_rules = std::to_array<ProxyRule>({
    {"net.netfilter.nf_conntrack_max", "conntrack.maxPerCore and min", conntrack_max},
    {"net.nf_conntrack_max", "conntrack.maxPerCore and min", conntrack_max},
    {"net.netfilter.nf_conntrack_tcp_timeout_established", "conntrack.tcpEstablishedTimeout",
     [](const NodeFiles&, const Yaml& config) {
       return conntrack_seconds(config, "tcpEstablishedTimeout", std::chrono::hours(24));
     }},
    {"net.netfilter.nf_conntrack_tcp_timeout_close_wait", "conntrack.tcpCloseWaitTimeout",
     [](const NodeFiles&, const Yaml& config) {
       return conntrack_seconds(config, "tcpCloseWaitTimeout", std::chrono::hours(1));
     }},
    {"net.netfilter.nf_conntrack_udp_timeout", "conntrack.udpTimeout",
     [](const NodeFiles&, const Yaml& config) { return conntrack_seconds(config, "udpTimeout", {}); }},
    {"net.netfilter.nf_conntrack_udp_timeout_stream", "conntrack.udpStreamTimeout",
     [](const NodeFiles&, const Yaml& config) { return conntrack_seconds(config, "udpStreamTimeout", {}); }},
    {"net.netfilter.nf_conntrack_tcp_be_liberal", "conntrack.tcpBeLiberal",
     [](const NodeFiles&, const Yaml& config) { return value_if(config["conntrack"]["tcpBeLiberal"].text == "true"); }},
    {"net.ipv4.conf.all.route_localnet", "iptables.localhostNodePorts",
     [](const NodeFiles&, const Yaml& config) {
       // With `nodePortAddresses`, it depends on whether those hold a loopback address.
       return value_if(is_among(config["mode"].text, {"", "iptables"}) && config["nodePortAddresses"].items.empty() &&
                       config["iptables"]["localhostNodePorts"].text != "false");
     }},
    {"net.ipv4.ip_forward", "mode", on_with_ipvs},
    {"net.ipv4.vs.conntrack", "mode", on_with_ipvs},
    {"net.ipv4.vs.expire_nodest_conn", "mode", on_with_ipvs},
    {"net.ipv4.vs.expire_quiescent_template", "mode", on_with_ipvs},
    {"net.ipv4.conf.all.arp_ignore", "ipvs.strictARP",
     [](const NodeFiles&, const Yaml& config) { return value_if(has_strict_arp(config)); }},
    {"net.ipv4.conf.all.arp_announce", "ipvs.strictARP",
     [](const NodeFiles&, const Yaml& config) { return value_if(has_strict_arp(config), 2); }},
});

const ProxyRule* proxy_rule_for(const std::string& name) {
  const auto* const rule = std::ranges::find(proxy_rules, name, &ProxyRule::sysctl);
  return rule == proxy_rules.end() ? nullptr : rule;
}

Strings paths_in(const NodeFiles& node, const std::string& folder) {
  Strings paths = node.list(folder).value_or(Strings());
  for (auto& path : paths) path = path_under(folder, path);
  return paths;
}

/// Anyone may write to a ConfigMap's volume, so its links are not followed. The files are in "..TIMESTAMP".
Strings config_map_files(const NodeFiles& node, const std::string& pod) {
  Strings files;
  for (const auto& volume : paths_in(node, pod + "/volumes/kubernetes.io~configmap")) {
    for (const auto& folder : paths_in(node, volume)) {
      if (!name_of(folder).starts_with("..") || name_of(folder) == "..data") continue;
      for (auto& path : paths_in(node, folder)) files.push_back(std::move(path));
    }
  }
  return files;
}

}  // namespace

std::optional<KubeProxyConfig> find_kube_proxy_config(const NodeFiles& node) {
  Strings paths;
  const Strings command = command_of(load_unit(node, "kube-proxy.service").value_or(Unit()).value("ExecStart"), {});
  for (std::size_t i = 1; i < command.size(); ++i) {
    if (command[i].starts_with("--config=/")) paths.push_back(command[i].substr(command[i].find('/')));
    if (command[i - 1] == "--config" && command[i].starts_with('/')) paths.push_back(command[i]);
  }
  for (const auto& pod : paths_in(node, "/var/lib/kubelet/pods")) {
    if (!node.exists(pod + "/containers/kube-proxy")) continue;
    for (auto& path : config_map_files(node, pod)) paths.push_back(std::move(path));
  }
  for (const auto& path : paths) {
    Yaml document =
        parse_first_yaml(read_bounded(node, path).value_or(std::nullopt).value_or(""), path).value_or(Yaml());
    if (document["kind"].text == "KubeProxyConfiguration") return KubeProxyConfig{path, std::move(document)};
  }
  return std::nullopt;
}

bool is_kube_proxy_sysctl(const std::string& name) { return proxy_rule_for(name) != nullptr; }

std::optional<KubeProxySysctl> kube_proxy_sysctl(const NodeFiles& node, const Yaml& config, const std::string& name) {
  const ProxyRule* rule = proxy_rule_for(name);
  const ProxyValue value = rule == nullptr ? std::nullopt : rule->value(node, config);
  if (!value) return std::nullopt;
  return KubeProxySysctl{cat(*value), rule->field};
}

}  // namespace nodesmith
