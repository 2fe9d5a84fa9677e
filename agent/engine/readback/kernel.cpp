#include "agent/engine/readback/kernel.h"

#include <algorithm>

#include "agent/engine/node/kubelet.h"
#include "agent/engine/readback/reading.h"
#include "render/features/kernel.h"
#include "render/formats/quantity.h"
#include "render/node/boot_loader.h"
#include "render/node/kube_proxy.h"
#include "render/node/kubelet_setup.h"

namespace nodesmith {
namespace {

/// What sets a sysctl again, at a boot or at its own start.
struct Reset {
  std::string value;
  std::string source;
  std::string remedy;
};

std::string wanted_sysctl(const Reading& reading) {
  return parse_first_yaml(reading.wanted.value.value_or(""), "").value_or(Yaml()).text;
}

std::optional<Reset> reset_by_kubelet(const Facts& facts, const std::string& name, const std::string& wanted) {
  const auto* const demand = std::ranges::find(kubelet_sysctls, name, &KubeletSysctl::name);
  if (demand == kubelet_sysctls.end() || sysctl_shows(name, demand->value, wanted)) return std::nullopt;
  // Then it sets nothing and exits, which preflight refuses.
  const auto kubelet = load_kubelet(facts);
  if (kubelet && kubelet->is_on("protectKernelDefaults").value_or(false)) return std::nullopt;
  return Reset{demand->value, "the kubelet", "it sets this at each start, and has no option for another value"};
}

std::optional<Reset> reset_by_kube_proxy(const Facts& facts, const std::string& name) {
  const auto config = is_kube_proxy_sysctl(name) ? find_kube_proxy_config(*facts.files) : std::nullopt;
  const auto theirs = config ? kube_proxy_sysctl(*facts.files, config->document, name) : std::nullopt;
  if (!theirs) return std::nullopt;
  return Reset{theirs->value, "kube-proxy",
               cat("it sets this at each start: make ", theirs->field, " in its config agree")};
}

std::optional<Reset> reset_by_file(const BootSysctls& sysctls, const std::string& name) {
  const auto last = sysctls.find(name);
  if (last == sysctls.end()) return std::nullopt;
  return Reset{last->second.value, last->second.file,
               "that is read after nodesmith's line: take the setting out there"};
}

/// Without its unit, nothing reads the files at boot.
bool loses_to_mask(const Facts& facts, const std::string& unit, Reading& reading) {
  const std::string path = path_under(unit_folder, unit);
  if (facts.files->follow(path).value_or("") != "/dev/null") return false;
  reading.wins = false;
  reading.effective.reset();
  reading.source = path;
  reading.why = cat(unit, " is masked, so the setting would not last a boot");
  return true;
}

void predict_sysctl(const Facts& facts, const BootSysctls& at_boot, const BootSysctls& reloaded, Reading& reading) {
  const std::string& name = reading.wanted.key.back();
  const std::string wanted = wanted_sysctl(reading);
  if (loses_to_mask(facts, "systemd-sysctl.service", reading)) return;
  if (const auto last = at_boot.find(name); last != at_boot.end()) {
    reading.effective = json_string(last->second.value);
    reading.source = last->second.file;
  }
  for (const auto& reset : {reset_by_kubelet(facts, name, wanted), reset_by_kube_proxy(facts, name),
                            reset_by_file(at_boot, name), reset_by_file(reloaded, name)}) {
    if (!reset || sysctl_shows(name, reset->value, wanted)) continue;
    reading.wins = false;
    reading.effective = json_string(reset->value);
    reading.source = reset->source;
    reading.why = reset->remedy;
    return;
  }
  reading.wins = reading.effective.has_value();
  if (!reading.wins) reading.why = "no file sets it at boot";
}

/// By module: what keeps it from loading at boot. systemd-modules-load heeds a blacklist, where modprobe does not.
std::map<std::string, std::string> barred_modules(const NodeFiles& files) {
  std::map<std::string, std::string> barred;
  for (const auto& path : config_files(files, "modprobe.d").value_or(Strings())) {
    for (const auto& line : config_lines(files, path).value_or(Strings())) {
      const Strings words = split(line, ' ');
      const bool does_nothing =
          words.size() == 3 && words[0] == "install" && is_among(name_of(words[2]), {"true", "false"});
      if (does_nothing || (words.size() > 1 && words[0] == "blacklist"))
        barred[module_with_underscores(words[1])] = path;
    }
  }
  for (const auto& word : running_arguments(files)) {
    if (!word.starts_with("modprobe.blacklist=") && !word.starts_with("module_blacklist=")) continue;
    for (const auto& name : split(word.substr(word.find('=') + 1), ','))
      barred[module_with_underscores(name)] = "the kernel's command line";
  }
  return barred;
}

void predict_modules(const Facts& facts, std::span<Reading> readings) {
  const NodeFiles& files = *facts.files;
  const auto barred = barred_modules(files);
  const auto listed = modules_at_boot(files, /*only_others=*/false).value_or(std::map<std::string, std::string>());
  for (auto& reading : readings) {
    const std::string& name = reading.wanted.key.back();
    reading.effective = "true";
    reading.source = "the kernel, which has it built in";
    if (files.exists("/sys/module/" + name) && !files.exists(cat("/sys/module/", name, "/initstate"))) continue;
    if (loses_to_mask(facts, "systemd-modules-load.service", reading)) continue;
    reading.source = listed.contains(name) ? listed.at(name) : "";
    if (barred.contains(name)) reading.source = barred.at(name);
    reading.wins = listed.contains(name) && !barred.contains(name);
    if (reading.wins) continue;
    reading.effective = "false";
    reading.why = barred.contains(name) ? "that keeps it from loading at boot: take the entry out there"
                                        : "no file loads it at boot";
  }
}

void predict_sysctls(const Facts& facts, std::span<Reading> readings) {
  const auto at_boot = sysctls_at_boot(*facts.files);
  const auto reloaded = sysctls_after_reload(*facts.files);
  for (auto& reading : readings) {
    if (at_boot && reloaded) predict_sysctl(facts, *at_boot, *reloaded, reading);
  }
}

void predict_tmpfiles(const Facts& facts, std::span<Reading> readings) {
  for (auto& reading : readings) {
    reading.effective = reading.wanted.value;
    reading.source = "systemd-tmpfiles";
    loses_to_mask(facts, "systemd-tmpfiles-setup.service", reading);
  }
}

void predict_command_line(const Facts& /*facts*/, std::span<Reading> readings) {
  for (auto& reading : readings) {
    reading.effective = reading.wanted.value;
    reading.source = "the boot loader";
  }
}

/// A line that names one of the matches wins over the glob.
bool matches_have(const Node& node, Reading& reading) {
  const BootSysctls named = sysctls_after_reload(node.root).value_or(BootSysctls());
  for (const auto& name : sysctls_matching(node.root, reading.wanted.key.back())) {
    const auto shown = sysctl_value_of(node, name);
    if (!shown || sysctl_shows(name, *shown, named.contains(name) ? named.at(name).value : wanted_sysctl(reading)))
      continue;
    reading.effective = json_string(*shown);
    return false;
  }
  return true;
}

std::optional<bool> has_module(const Node& node, Reading& reading) {
  const auto loaded = is_module_loaded(node, reading.wanted.key.back()).value_or(std::nullopt);
  if (loaded) reading.effective = *loaded ? "true" : "false";
  if (!loaded) reading.why = "modprobe does not say whether it is loaded";
  return loaded;
}

std::optional<bool> has_sysctl(const Node& node, Reading& reading) {
  const std::string& name = reading.wanted.key.back();
  if (is_glob(name)) return matches_have(node, reading);
  const auto shown = sysctl_value_of(node, name);
  reading.effective = shown ? std::optional(json_string(*shown)) : std::nullopt;
  return shown && sysctl_shows(name, *shown, wanted_sysctl(reading));
}

std::optional<bool> has_sysfs_value(const Node& node, Reading& reading) {
  const auto shown = sysfs_value_of(node, reading.wanted.key.back());
  reading.effective = shown ? std::optional(json_string(*shown)) : std::nullopt;
  return shown && sysfs_shows(*shown, wanted_sysctl(reading));
}

std::optional<bool> has_pages(const Node& node, Reading& reading) {
  reading.effective = sysfs_value_of(node, huge_pages_path(parse_size(reading.wanted.key.back()).value_or(0)));
  return reading.effective == reading.wanted.value;
}

/// `kernel_has` sets `effective`. If the kernel does not say, it sets `why` and gives nothing.
template <std::optional<bool> (&kernel_has)(const Node&, Reading&)>
void ask_running_kernel(const Node& node, const Facts& /*facts*/, std::span<Reading> readings) {
  for (auto& reading : readings) {
    // What a boot would lose is not in effect, whatever the kernel has now.
    const auto has = reading.wins ? kernel_has(node, reading) : false;
    if (!has) continue;
    reading.state = *has ? Reading::State::InEffect : Reading::State::Overridden;
    if (*has || !reading.wins) continue;
    reading.source = "the running kernel";
    reading.why = "something has changed it since it was set";
  }
}

void ask_command_line(const Node& node, const Facts& /*facts*/, std::span<Reading> readings) {
  const Strings running = running_arguments(node.root);
  for (auto& reading : readings) {
    const Strings word = {reading.wanted.key.back()};
    const bool has =
        reading.wanted.value == "true" ? is_among(word.front(), running) : !KernelArgs{{}, word}.is_met_by(running);
    reading.effective = has ? "true" : "false";
    reading.source = "/proc/cmdline";
    if (reading.effective == reading.wanted.value) reading.state = Reading::State::InEffect;
    if (reading.state != Reading::State::InEffect) reading.why = "the node has not booted with it yet";
  }
}

bool advertises_pages(const Json& node, const Reading& reading) {
  const std::string& size = reading.wanted.key.back();
  return parse_size(text_at(node, {"status", "capacity", ("hugepages-" + size).c_str()})).value_or(0) ==
         parse_size(size).value_or(0) * parse_size(reading.wanted.value.value_or("")).value_or(0);
}

/// Takes each reading out of `awaited` once the Node has its pages, for a limited time.
Status await_advertised_pages(const Node& node, const Facts& facts, std::vector<Reading*>& awaited) {
  const std::string path = TRY(own_node_path(node, facts));
  for (const Moment deadline = now() + 15s; now() < deadline; pause_for(1s)) {
    const Json object = TRY(get_as_kubelet(node, facts, path));
    std::erase_if(awaited, [&](const Reading* one) { return advertises_pages(object, *one); });
    if (awaited.empty()) break;
  }
  return {};
}

/// Pods get only the pages that the kubelet has counted at its start, and has told the API server of since.
void ask_for_pages(const Node& node, const Facts& facts, std::span<Reading> readings) {
  ask_running_kernel<has_pages>(node, facts, readings);
  std::vector<Reading*> awaited;
  for (auto& reading : readings) {
    if (reading.state == Reading::State::InEffect) awaited.push_back(&reading);
  }
  const Status asked = awaited.empty() ? Status() : await_advertised_pages(node, facts, awaited);
  for (Reading* reading : awaited) {
    if (!asked) {
      reading->state = Reading::State::Unverified;
      reading->why = "the kernel has them, but the Node cannot be read: " + asked.error().message;
      continue;
    }
    reading->state = Reading::State::Overridden;
    reading->source = "the Node's capacity";
    reading->why = "the kubelet advertises another number";
    reading->stale_unit = facts.kubelet_unit;
  }
}

struct KernelKind {
  std::string_view name;  ///< As `expect_of_kernel` gets it.
  SettingReader reader;
};

constexpr auto kernel_kinds = std::to_array<KernelKind>({
    {"hugepages", {predict_tmpfiles, ask_for_pages}},
    {"kernelArgs", {predict_command_line, ask_command_line}},
    {"module", {predict_modules, ask_running_kernel<has_module>}},
    {"sysctl", {predict_sysctls, ask_running_kernel<has_sysctl>}},
    {"sysfs", {predict_tmpfiles, ask_running_kernel<has_sysfs_value>}},
});

/// A kind that only a later release knows stays unverified.
void for_each_kind(std::span<Reading> readings, const auto& use) {
  const auto kind_of = [](const Reading& one) {
    return std::ranges::find(kernel_kinds, one.wanted.key.front(), &KernelKind::name);
  };
  for_each_run(readings, kind_of, [&](const KernelKind* kind, std::span<Reading> some) {
    if (kind != kernel_kinds.end()) use(kind->reader, some);
  });
}

void predict_kernel(const Facts& facts, std::span<Reading> readings) {
  for_each_kind(readings, [&](const SettingReader& reader, std::span<Reading> some) { reader.predict(facts, some); });
}

void ask_kernel(const Node& node, const Facts& facts, std::span<Reading> readings) {
  for_each_kind(readings, [&](const SettingReader& reader, std::span<Reading> some) { reader.ask(node, facts, some); });
}

}  // namespace

extern const SettingReader kernel_reader{predict_kernel, ask_kernel};

std::string sysctl_path(const std::string& name) { return "/proc/sys/" + swap_dots_and_slashes(name); }

std::optional<std::string> sysctl_value_of(const Node& node, const std::string& name) {
  const auto text = node.root.read(sysctl_path(name)).value_or(std::nullopt);
  return text ? std::optional(single_spaced(*text)) : std::nullopt;
}

std::optional<std::string> sysfs_value_of(const Node& node, const std::string& path) {
  const auto text = node.root.read(path).value_or(std::nullopt);
  return text ? std::optional(sysfs_choice(*text)) : std::nullopt;
}

Result<std::optional<bool>> is_module_loaded(const Node& node, const std::string& name) {
  if (TRY(node.root.stat(cat("/sys/module/", name, "/initstate"))).exists()) return std::optional(true);
  // It may also be built in, or an alias. Then there is nothing that modprobe would do.
  const Finished finished = node.run({.arguments = {"modprobe", "--dry-run", "--verbose", name}, .is_query = true});
  return finished.succeeded() ? std::optional(trim(finished.output).empty()) : std::nullopt;
}

}  // namespace nodesmith
