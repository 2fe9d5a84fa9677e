// The kubelet's settings against the node's hardware.
#include <cctype>
#include <cmath>
#include <set>

#include "render/checks/checks.h"
#include "render/formats/quantity.h"
#include "render/formats/yaml_splice.h"
#include "render/node/hardware.h"

namespace nodesmith {
namespace {

constexpr double mebibyte = 1024.0 * 1024.0;
/// No node has less than this share of its memory or disk in use.
constexpr double least_used = 0.05;

std::optional<std::set<std::int64_t>> parse_cpu_list(std::string_view text) {
  constexpr std::int64_t most_cpus = 65536;
  const auto ranges = parse_ranges(text);
  if (!ranges) return std::nullopt;
  std::set<std::int64_t> cpus;
  for (const auto& [first, last] : *ranges) {
    if (last > most_cpus) return std::nullopt;
    for (auto cpu = first; cpu <= last; ++cpu) cpus.insert(cpu);
  }
  return cpus;
}

/// A Kubernetes quantity in bytes, or a percentage of `total`. 0 if it is neither.
double bytes_of(std::string_view written, double total) {
  const auto [number, digits, unit] = parse_quantity(written, std::chars_format::general).value_or(Quantity());
  if (unit.empty()) return number;
  if (unit == "%") return number == 100 ? 0 : total * number / 100;  // The kubelet takes 100% as "off".
  if (unit == "m") return 0;
  // A unit that is misspelt, such as "gb", counts as what it starts like.
  const auto prefix = static_cast<char>(std::toupper(static_cast<unsigned char>(unit.front())));
  const auto factor = factor_of(cat(prefix, unit.ends_with('i') ? "i" : ""));
  return factor ? number * *factor : 0;
}

Status check_cpus(const KubeletSetup& kubelet, const Facts& facts, Problems& problems) {
  const std::string written = kubelet.field("reservedSystemCPUs").text;
  if (written.empty()) {
    const std::string shares = kubelet.field("kubeReserved")["cpu"].text + kubelet.field("systemReserved")["cpu"].text;
    if (kubelet.field("cpuManagerPolicy").text == "static" && shares.empty()) {
      problems.push_back({Reason::KubeletConfigInvalid, kubelet.config_path,
                          "cpuManagerPolicy static needs some CPU to be reserved",
                          "set reservedSystemCPUs, kubeReserved.cpu or systemReserved.cpu"});
    }
    return {};
  }
  const auto reserved = parse_cpu_list(written);
  if (!reserved) {
    problems.push_back({Reason::KubeletConfigInvalid, kubelet.config_path,
                        cat("reservedSystemCPUs \"", written, "\" is not a list such as 0-1,4")});
    return {};
  }
  const std::string listed = facts.live ? TRY(facts.files->read(online_cpus)).value_or("") : "";
  const auto online = parse_cpu_list(listed);
  for (const auto cpu : *reserved) {
    if (!online || online->contains(cpu)) continue;
    problems.push_back({Reason::NoSuchCpu, kubelet.config_path,
                        cat("reservedSystemCPUs names CPU ", cpu, ", but the node's CPUs are ", trim(listed)),
                        "it is a list of ids from 0, not a count"});
    break;
  }
  return {};
}

Status check_eviction(const KubeletSetup& kubelet, const Facts& facts, Problems& problems) {
  const double memory = facts.live ? static_cast<double>(TRY(memory_bytes(*facts.files))) : 0;
  const double reserved = bytes_of(kubelet.field("kubeReserved")["memory"].text, 0) +
                          bytes_of(kubelet.field("systemReserved")["memory"].text, 0);
  const auto disk = static_cast<double>(facts.kubelet_disk_bytes);
  for (const char* field : {"evictionHard", "evictionSoft"}) {
    for (const auto& [signal, total, taken] :
         {std::tuple{"memory.available", memory, reserved}, {"nodefs.available", disk, 0.0}}) {
      const std::string threshold = kubelet.field(field)[signal].text;
      if (total == 0 || threshold.empty() || bytes_of(threshold, total) + taken < total * (1 - least_used)) continue;
      problems.push_back(
          {Reason::EvictionUnreachable, kubelet.config_path,
           cat(field, " wants ", signal, " above ", threshold, ", and the node has ", std::llround(total / mebibyte),
               "Mi in all", taken > 0 ? cat(", of which ", std::llround(taken / mebibyte), "Mi is reserved") : ""),
           "the kubelet would evict every pod"});
    }
  }

  const Yaml& hard = kubelet.field("evictionHard");
  Strings dropped = {"memory.available", "nodefs.available", "nodefs.inodesFree", "imagefs.available"};
  std::erase_if(dropped, [&](const std::string& signal) { return !hard[signal].is_null(); });
  const bool merged = kubelet.is_on("mergeDefaultEvictionSettings").value_or(false);
  if (!hard.items.empty() && !dropped.empty() && !merged) {
    problems.push_back({Reason::Risky, kubelet.config_path,
                        cat("evictionHard leaves out ", join(dropped, ", "), ", which turns their defaults off")});
  }
  return {};
}

}  // namespace

Result<Problems> check_dropped_kubelet_settings(const Facts& before, const Facts& after,
                                                const std::function<bool(const std::string&)>& whole) {
  const KubeletSetup from = TRY(load_kubelet(before));
  const KubeletSetup to = TRY(load_kubelet(after));
  const bool by_key = to.config_path == from.config_path && !whole(TRY(after.files->follow(to.config_path)));
  const auto is_dropped = [&](const std::string& name, const std::string& flag) {
    const bool by_flag = !from.service.flag({flag}).value_or("").empty();
    const bool by_field = !from.field(name).text.empty() || !from.field(name).items.empty();
    const bool stated =
        to.service.flag({flag}) || std::ranges::any_of(to.configs, [&](const KubeletSetup::Config& config) {
          return yaml_member(config.tree, {name}) != nullptr;
        });
    return !stated && (by_flag || (by_field && !by_key));
  };

  Problems problems;
  if (is_dropped("clusterDNS", "cluster-dns")) {
    problems.push_back({Reason::SettingDropped, to.config_path,
                        "the kubelet would lose its clusterDNS, and new pods could not resolve the cluster's names",
                        "keep it, or say clusterDNS: []"});
  }
  if (!is_dropped("staticPodPath", "pod-manifest-path")) return problems;
  const std::string path = path_under(folder_of(from.config_path), from.field("staticPodPath").text);
  Strings pods = TRY(before.files->stat(path)).is_file() ? Strings{name_of(path)} : TRY(before.files->list(path));
  std::erase_if(pods, [](const std::string& name) { return name.starts_with('.'); });
  if (!pods.empty()) {
    problems.push_back({Reason::SettingDropped, to.config_path,
                        cat("the kubelet would lose its staticPodPath, and end the static pods of ", some_of(pods)),
                        cat("keep staticPodPath: ", path, ", or say staticPodPath: \"\"")});
  }
  return problems;
}

Result<Problems> check_kubelet(const Facts& facts) {
  const KubeletSetup kubelet = TRY(load_kubelet(facts));
  Problems problems = check_kubelet_fields(kubelet);
  TRY(check_cpus(kubelet, facts, problems));
  TRY(check_eviction(kubelet, facts, problems));
  return problems;
}

}  // namespace nodesmith
