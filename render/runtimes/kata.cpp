// Kata Containers: the release, each shim's config, and its handler.
#include "render/runtimes/kata.h"

#include <algorithm>

#include "render/runtimes/fields.h"

namespace nodesmith {
namespace {

constexpr std::uint64_t most_release_bytes = std::uint64_t{20} << 30U;

std::string shim_name(const std::string& name) {
  // With "kata-" before it, it must still be the name of a label.
  constexpr std::size_t longest = 40;
  const Strings families = {"qemu", "clh", "fc", "dragonball", "cloud-hypervisor", "stratovirt", "openvmm"};
  const bool known =
      std::ranges::any_of(families, [&](const std::string& family) { return (name + '-').starts_with(family + '-'); });
  if (known && is_word(name, "-") && name == lower(name) && !name.ends_with('-') && name.size() <= longest) return "";
  return cat('"', name, "\" is not a Kata shim, such as ", join(families, ", "), " or qemu-runtime-rs");
}

Status finish_kata(const Cursor& cursor, KataSpec& kata) {
  Strings distinct;
  for (const auto& shim : kata.shims) add_once(distinct, shim);
  kata.shims = std::move(distinct);
  if (kata.shims.empty()) return cursor.invalid("\"shims\" is empty", "leave it out for qemu");
  for (const auto& [shim, text] : kata.config) {
    if (is_among(shim, kata.shims)) continue;
    const Cursor config = cursor.at(cursor.value->any_case("config"));
    return config.at((*config.value)[shim]).invalid(cat(shim, " is not among the shims: ", join(kata.shims, ", ")));
  }
  return {};
}

Codec<SharedRuntimeSpec> kata_codec() {
  return handler_runtime_codec<KataSpec>(
      {
          field("shims", &KataSpec::shims, list_of(verbatim(shim_name)),
                "Each gets the handler `kata-SHIM`. Default `[qemu]`."),
          field("artifacts", &KataSpec::artifacts, artifacts_codec(),
                "The release archives. Without any, the /opt/kata that is there is adopted."),
          field("config", &KataSpec::config, map_of(verbatim(toml_text)), "By shim: TOML for its `config.d`."),
          field("hotplug", &KataSpec::hotplug, choice<KataSpec::Hotplug>({"StaticSizing", "CapVcpus", "Allow"}),
                "How a hypervisor on arm64 is kept from adding CPUs to a running VM. Default `StaticSizing`."),
      },
      finish_kata);
}

/// The one that the names of all the archives give, as in kata-static-3.21.0-arm64.tar.zst.
std::optional<Version> named_release(const KataSpec& kata) {
  constexpr std::string_view mark = "-static-";
  std::optional<Version> release;
  for (const auto& artifact : kata.artifacts) {
    const std::string name = artifact.url + artifact.path;
    const auto at = name.rfind(mark);
    if (at == std::string::npos) return std::nullopt;
    const auto own = Version::find_in(split(name.substr(at + mark.size()), '-').front());
    if (!own || release.value_or(*own).major_part != own->major_part) return std::nullopt;
    release = std::max(release, own);
  }
  return release;
}

/// As kata-deploy has them. A confidential VM, and one with a GPU, cost the host far more.
Labels usual_kata_overhead(const KataSpec& kata, const KataShim& shim) {
  for (const auto& [word, memory] :
       {std::pair{"-nvidia-gpu-", "10240Mi"}, {"-snp-", "2048Mi"}, {"-tdx-", "2048Mi"}, {"-se-", "1024Mi"}}) {
    if (contains(shim.name + '-', word)) return {{"cpu", "1"}, {"memory", memory}};
  }
  const char* of_qemu = named_release(kata).value_or(newest_known_kata) < Version{4, 0} ? "160Mi" : "320Mi";
  return {{"cpu", "250m"}, {"memory", shim.is_qemu() ? of_qemu : "130Mi"}};
}

/// Kata 3.30 renamed a shim. The archives' names tell which name the release has, and an adopted tree its configs.
Status refuse_other_releases_name(const KataSpec& kata, const KataShim& shim, const NodeFiles& node) {
  const KataShim before{"cloud-hypervisor"};
  const KataShim after{"clh-runtime-rs"};
  if (shim.name != before.name && shim.name != after.name) return {};
  const KataShim& other = shim.name == before.name ? after : before;
  bool is_wrong = false;
  if (kata.artifacts.empty()) {
    const auto has = [&](const KataShim& one) {
      return std::ranges::any_of(Strings{one.released_config(), one.config()},
                                 [&](const std::string& path) { return node.exists(in_kata(path)); });
    };
    is_wrong = has(other) && !has(shim);
  } else if (const auto release = named_release(kata)) {
    is_wrong = (*release < Version{3, 30}) == (shim.name == after.name);
  }
  if (!is_wrong) return {};
  return fail(Reason::RequirementFailed, kata.place,
              cat("this release has no shim ", shim.name, ": ", before.name, " is ", after.name, " from Kata 3.30"),
              cat("write ", other.name, " in kata.shims, and ", other.handler(), " as the pods' runtimeClassName"));
}

/// Kata reads its config anew for each pod, so one that it cannot load would show only once pods fail.
Status refuse_unloadable_config(const KataSpec& kata, const KataShim& shim, const RenderContext& context) {
  if (!kata.config.contains(shim.name)) return {};
  std::optional<TomlFile> adopted;
  for (const auto& path : kata.artifacts.empty() ? Strings{shim.released_config(), shim.config()} : Strings()) {
    const auto text = context.node.read(in_kata(path)).value_or(std::nullopt);
    if (auto file = TomlFile::parse(text.value_or(""), path); text && file) adopted = *std::move(file);
  }
  const std::string place = cat(kata.place, ".config.", shim.name);
  const Finding found = judge_kata_drop_in(shim, TRY(TomlFile::parse(kata.config.at(shim.name), place)),
                                           {adopted ? &*adopted : nullptr, named_release(kata) > newest_known_kata});
  if (found.verdict == Check::Verdict::Fail)
    return fail(Reason::RequirementFailed, place, "Kata would start no pod: " + found.seen, found.remedy);
  if (found.verdict == Check::Verdict::Warn) context.warn(Reason::Risky, place, found.seen, found.remedy);
  return {};
}

/// `texts` are what is known of the shim's config, in the order in which Kata merges it.
std::string hotplug_remedy(const KataSpec& kata, const KataShim& shim, const Strings& texts) {
  if (kata.hotplug == KataSpec::Hotplug::StaticSizing) return "[runtime]\nstatic_sandbox_resource_mgmt = true\n";
  std::int64_t vcpus = 1;
  for (const auto& text : texts) {
    if (const auto file = TomlFile::parse(text, "")) vcpus = kata_vcpus(shim, *file, "default_vcpus").value_or(vcpus);
  }
  vcpus = std::max<std::int64_t>(vcpus, 1);
  return cat("[hypervisor.", shim.hypervisor(), "]\ndefault_vcpus = ", vcpus, "\ndefault_maxvcpus = ", vcpus, '\n');
}

/// By their paths. They sort after kata-deploy's, and the profile's own text has the last word.
std::map<std::string, std::string> drop_ins_of(const KataSpec& kata, const KataShim& shim, Strings base,
                                               const Facts& facts) {
  std::map<std::string, std::string> files;
  const std::string own = kata.config.contains(shim.name) ? kata.config.at(shim.name) : "";
  if (!own.empty()) files[path_under(shim.drop_ins(), kata_profile_drop_in)] = own;
  base.push_back(own);
  if (shim.lacks_hotplug(facts) && kata.hotplug != KataSpec::Hotplug::Allow) {
    files[shim.drop_ins() + "/80-nodesmith-hotplug.toml"] =
        cat("# Managed by nodesmith. ", shim.is_qemu() ? "QEMU" : "This hypervisor",
            " on arm64 cannot add CPUs to a running VM.\n", hotplug_remedy(kata, shim, base));
  }
  return files;
}

Status install(const KataSpec& kata, const DownloadSpec& download, const RenderContext& context) {
  ArtifactInstall release{.path = TRY(context.node.follow(kata_folder)),
                          .artifacts = TRY(context.choose(kata.artifacts, download, kata.place)),
                          .unpacks = true,
                          .subfolder = cat(kata_folder.substr(1)),
                          .most_bytes = most_release_bytes};
  for (const auto& name : kata.shims) {
    const KataShim shim{name};
    release.programs[shim.program()] =
        shim.is_rust() ? "" : "from Kata 4.1 the Go shim is in the kata-go-static archive: add that to the artifacts";
    release.parts.push_back({ArtifactInstall::Part::Kind::Copy, shim.config(), shim.released_config()});
    release.parts.push_back({ArtifactInstall::Part::Kind::Folder, shim.drop_ins()});
    release.drop_ins.merge(drop_ins_of(kata, shim, {}, context.facts));
  }
  context.resources.installs.push_back(std::move(release));
  return {};
}

/// Whether the drop-ins can go beside the config that another installer's import names, so that its file stays as it
/// is. They would break any other shim that has its config in the same folder.
bool keeps_imported_config(const ContainerdSetup& setup, const std::string& handler, const NodeFiles& node) {
  const auto key_of = [](const std::string& name) { return config_key::handler(name, {"options", "ConfigPath"}); };
  const auto folder_for = [&](const std::string& name) {
    const std::string config = setup.string(key_of(name));
    return folder_of(
        node.follow(config.empty() ? in_kata(KataShim{"qemu"}.released_config()) : config).value_or(config));
  };
  return setup.file_of(key_of(handler)) != setup.path && std::ranges::none_of(setup.handlers(), [&](const auto& other) {
           return other != handler && other.starts_with("kata") && folder_for(other) == folder_for(handler);
         });
}

/// Gives a shim that is on the node its drop-ins, beside `config_path`. `in_use` is the one that its handler names, if
/// any.
Status adopt_config(const KataSpec& kata, const KataShim& shim, const std::string& config_path,
                    const std::string& in_use, const RenderContext& context) {
  const std::string own = TRY(context.node.follow(config_path));
  std::string source = TRY(context.node.stat(own)).exists() ? own : in_kata(shim.released_config());
  source = TRY(context.node.follow(in_use.empty() ? source : in_use));
  const auto config = TRY(context.node.read(source));
  if (!config) {
    context.resources.missing_prerequisites.push_back(
        {Reason::RequirementFailed, kata.place, cat("there is no Kata to adopt: ", source, " is not on the node"),
         "give kata.artifacts, or let kata-deploy finish"});
    return {};
  }
  const auto drop_in = [&](const std::string& name, const std::string& text) {
    return context.declare({cat(folder_of(own), "/config.d/", name), text, {.stage_in_parent = true}}, true);
  };
  // Older releases of kata-deploy give a shim no copy of its own. One that is in use keeps its drop-ins.
  if (source != own) TRY(context.declare({own, *config}));
  Strings texts = {*config};
  const std::string theirs = folder_of(source) + "/config.d";
  for (const auto& name : source == own || !in_use.empty() ? TRY(context.node.list(theirs)) : Strings()) {
    texts.push_back(context.node.text(path_under(theirs, name)));
    if (source != own) TRY(drop_in(name, texts.back()));
  }
  for (const auto& [path, text] : drop_ins_of(kata, shim, texts, context.facts)) TRY(drop_in(name_of(path), text));
  return {};
}

Status declare_handler(const KataSpec& kata, const KataShim& shim, ConfigDraft& draft, const RenderContext& context) {
  const bool adopts = kata.artifacts.empty();
  const TomlKey config_path = {"options", "ConfigPath"};
  const std::string in_use = draft.setup().string(config_key::handler(shim.handler(), config_path));
  const std::string type = cat("io.containerd.", shim.handler(), ".v2");
  HandlerKeys keys;
  const bool defines = !adopts || keys_of_handler(draft.setup(), shim.handler()).empty();
  if (defines) {
    keys = {{{"runtime_type"}, toml_string(type)},
            {{"runtime_path"}, toml_string(in_kata(shim.program()))},
            {{"privileged_without_host_devices"}, "true"},
            {{"pod_annotations"}, toml_strings({"io.katacontainers.*"})}};
  }
  if (!adopts || in_use.empty() || !drop_ins_of(kata, shim, {}, context.facts).empty()) {
    const bool stays = adopts && keeps_imported_config(draft.setup(), shim.handler(), context.node);
    const std::string config = stays ? in_use : in_kata(shim.config());
    if (adopts) TRY(adopt_config(kata, shim, config, in_use, context));
    keys[config_path] = toml_string(config);
  }
  TRY(set_handler(draft, shim.handler(), std::move(keys), kata.handler));
  const bool has_own_type = draft.setup().string(config_key::handler(shim.handler(), {"runtime_type"})) == type;
  return defines && has_own_type ? link_shim(draft.setup(), shim.handler(), context) : Status();
}

SharedRuntimeSpec kata_behind(const Strings& handlers) {
  constexpr std::string_view prefix = "kata-";
  KataSpec kata;
  kata.shims.clear();
  for (const auto& handler : handlers) {
    if (handler.starts_with(prefix)) kata.shims.push_back(handler.substr(prefix.size()));
  }
  return kata.shims.empty() ? nullptr : std::make_shared<const KataSpec>(std::move(kata));
}

RuntimeGuess guess_kata(const Examination& node) {
  if (auto kata = kata_behind(node.handlers())) return {std::move(kata), true};
  return {usual_spec<KataSpec>(), node.has(cat(kata_folder))};
}

}  // namespace

std::vector<Advertisement> KataSpec::advertisements() const {
  std::vector<Advertisement> all;
  for (const auto& name : shims) {
    const KataShim shim{name};
    Advertisement advertisement = advertisement_named(shim.handler(), *this, usual_kata_overhead(*this, shim));
    advertisement.ready["katacontainers.io/kata-runtime"] = "true";
    advertisement.handler = shim.handler();
    advertisement.class_selector = advertisement.ready;
    // More CPUs than the VM starts with are what makes Kata hot-plug.
    advertisement.smoke_requests = {{"cpu", "10m"}};
    advertisement.smoke_limits = {{"cpu", "2"}};
    all.push_back(std::move(advertisement));
  }
  return all;
}

Status KataSpec::declare(const DownloadSpec& download, const RenderContext& context) const {
  for (const auto& name : shims) {
    TRY(refuse_other_releases_name(*this, {name}, context.node));
    TRY(refuse_unloadable_config(*this, {name}, context));
  }
  for (const char* module : {"vhost", "vhost_net", "vhost_vsock"}) context.load_module(module);
  if (is_among("fc", shims) && !handler.contains({"snapshotter"})) {
    context.warn(Reason::Risky, place,
                 "Firecracker cannot share folders with its guest, so its pods need a block snapshotter",
                 "set handler.snapshotter, such as to devmapper");
  }
  return artifacts.empty() ? Status() : install(*this, download, context);
}

Status KataSpec::declare_handlers(ConfigDraft& draft, const RenderContext& context) const {
  context.require_containerd({1, 6}, place, "a handler's runtime_path");
  for (const auto& part : draft.setup().parts) {
    if (artifacts.empty() || !is_at_or_under(part.file.name(), kata_folder)) continue;
    return fail(Reason::ShadowedByImport, part.file.name(),
                cat(draft.setup().path, " imports this file, which the archives would replace"),
                "uninstall kata-deploy first, or leave out kata.artifacts to adopt what it has installed");
  }
  for (const auto& name : shims) TRY(declare_handler(*this, {name}, draft, context));
  return {};
}

const Runtime kata_runtime = {
    .name = "kata", .about = "Kata Containers.", .codec = kata_codec, .guess = guess_kata, .behind = kata_behind};

}  // namespace nodesmith
