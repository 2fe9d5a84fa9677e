// The fields of a NodeProfile that ask for Kata, Cube, NVIDIA, qGPU and envd.
#include <algorithm>

#include "base/digest.h"
#include "render/formats/toml_file.h"
#include "render/spec/kinds.h"

namespace nodesmith {
namespace {

std::string shim_name(const std::string& name) {
  // With "kata-" before it, it must still be the name of a label.
  constexpr std::size_t longest = 40;
  const Strings families = {"qemu", "clh", "fc", "dragonball", "cloud-hypervisor", "stratovirt", "openvmm"};
  const bool known =
      std::ranges::any_of(families, [&](const std::string& family) { return (name + '-').starts_with(family + '-'); });
  if (known && is_word(name, "-") && name == lower(name) && !name.ends_with('-') && name.size() <= longest) return "";
  return cat('"', name, "\" is not a Kata shim, such as ", join(families, ", "), " or qemu-runtime-rs");
}

std::string version_pattern(const std::string& pattern) {
  return is_word(pattern, ".*?[]-_+~") ? "" : cat('"', pattern, R"(" is not a version or a pattern, such as "535.*")");
}

std::string quantity(const std::string& text) {
  const std::string number = text.substr(0, text.find_first_not_of("0123456789."));
  const bool valid = std::ranges::count(number, '.') <= 1 && number.find_first_of("0123456789") != std::string::npos &&
                     is_among(text.substr(number.size()), {"", "m", "k", "M", "G", "Ki", "Mi", "Gi"});
  return valid ? "" : cat('"', text, "\" is not a quantity, such as 250m or 160Mi");
}

std::string object_name(const std::string& name) {
  return is_word(name, ".-") && name == lower(name) ? "" : cat('"', name, "\" is not a Kubernetes name");
}

Result<std::string> toml_value(const Cursor& cursor) {
  const Yaml& value = *cursor.value;
  if (value.kind == Yaml::Kind::List) return toml_strings(TRY(list_of(verbatim()).read(cursor)));
  // A revision does not keep quotes, so they must not decide the type.
  if (is_among(lower(value.text), {"true", "false"})) return lower(value.text);
  const auto number = parse_integer(value.text);
  if (number && cat(*number) == value.text) return value.text;
  // A last zero, as in the version 1.10, would be lost in a number.
  const bool fraction = contains(value.text, ".") &&
                        value.text.find_first_not_of("-.0123456789") == std::string::npos &&
                        (!value.text.ends_with('0') || value.text.ends_with(".0"));
  const auto parsed = TomlFile::parse(fraction ? "value = " + value.text : "", "");
  return (parsed ? parsed->canonical({"value"}) : std::nullopt).value_or(toml_string(value.text));
}

Status read_handler_keys(const Cursor& table, const TomlKey& above, HandlerKeys& keys) {
  for (const auto& member : TRY(table.items(Yaml::Kind::Map))) {
    const TomlKey key = above + TomlKey{member.value->key};
    if (member.value->is_null() && key == TomlKey{"runtime_type"}) return member.invalid("a handler needs this key");
    if (member.value->kind == Yaml::Kind::Map) {
      TRY(read_handler_keys(member, key, keys));
    } else {
      keys[key] = member.value->is_null() ? std::nullopt : std::optional(TRY(toml_value(member)));
    }
  }
  return {};
}

Codec<HandlerKeys> handler_codec() {
  return {{"mapping"}, [](const Cursor& cursor) -> Result<HandlerKeys> {
            HandlerKeys keys;
            TRY(read_handler_keys(cursor, {}, keys));
            return keys;
          }};
}

Codec<SmokeSpec> smoke_codec() {
  return object<SmokeSpec>({
      required(field("image", &SmokeSpec::image, verbatim(image_reference), "It must run, and exit with 0.")),
      field("command", &SmokeSpec::command, list_of(verbatim()), "Default: the image's own."),
      field("imagePullSecrets", &SmokeSpec::pull_secrets, list_of(verbatim(object_name)),
            "Names of Secrets in the controller's namespace."),
      field("timeout", &SmokeSpec::timeout, duration(), "From when the pod is on its node. Default `5m`."),
  });
}

/// Adds the fields of `RuntimeSpec`.
template <class T>
Codec<T> runtime_codec(Fields<T> fields, const std::function<Status(const Cursor&, T&)>& finish = {}) {
  fields.push_back(field<T, HandlerKeys>("handler", &T::handler, handler_codec(),
                                         "Keys of the containerd handler to override. `null` drops a key or a table."));
  if constexpr (!std::is_same_v<T, QgpuSpec>) {
    fields.push_back(field<T, Labels>("overhead", &T::overhead, map_of(verbatim(quantity), one_of({"cpu", "memory"})),
                                      "`cpu` and `memory`, for the RuntimeClass. Default: the runtime's usual ones."));
  }
  fields.push_back(field<T, std::optional<SmokeSpec>>(
      "smoke", &T::smoke, smoke_codec(), "A pod that must succeed on a node before it gets the ready label."));
  return object<T>(fields, [finish](const Cursor& cursor, T& runtime) -> Status {
    runtime.digest = sha256(canonical_json(*cursor.value)).substr(0, 12);
    return finish ? finish(cursor, runtime) : Status();
  });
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

Codec<KataSpec> kata_codec() {
  return runtime_codec<KataSpec>(
      {
          field("shims", &KataSpec::shims, list_of(verbatim(shim_name)),
                "Each gets the handler `kata-SHIM`. Default `[qemu]`."),
          field("artifacts", &KataSpec::artifacts, artifacts_codec(),
                "The release archives. Without any, the /opt/kata that is there is adopted."),
          field("config", &KataSpec::config, map_of(verbatim(toml_text)), "By shim: TOML for its `config.d`."),
          field("hotplug", &KataSpec::hotplug, choice<KataSpec::Hotplug>({"StaticSizing", "CapVcpus", "Allow"}),
                "How QEMU on arm64 is kept from adding CPUs to a running VM. Default `StaticSizing`."),
      },
      finish_kata);
}

Codec<ToolkitSpec> toolkit_codec() {
  return object<ToolkitSpec>(
      {
          field("packages", &ToolkitSpec::packages, list_of(verbatim(package_name)),
                "Installed with the profile's own."),
          field("artifacts", &ToolkitSpec::artifacts, artifacts_codec(),
                "Or archives, for /opt/nvidia-container-toolkit."),
          field("subfolder", &ToolkitSpec::subfolder, subfolder_codec(),
                "The folder of the archives that has the programs and their libraries."),
      },
      [](const Cursor& cursor, ToolkitSpec& toolkit) {
        return require_one_of(cursor,
                              {{"packages", !toolkit.packages.empty()}, {"artifacts", !toolkit.artifacts.empty()}});
      });
}

template <class T>
Fields<T> gpu_fields() {
  return {
      field<T, std::string>("driverVersion", &T::driver_version, verbatim(version_pattern),
                            "What the loaded driver must match, such as `535.*`. Default: any."),
      field<T, std::optional<bool>>("defaultRuntime", &T::default_runtime, boolean(),
                                    "Whether `nvidia` is containerd's default. Default: `true`, unless `cdi` is."),
      field<T, bool>("cdi", &T::cdi, boolean(), "Turns on CDI in containerd. Default `false`."),
      field<T, ToolkitSpec>("toolkit", &T::toolkit, toolkit_codec(),
                            "The container toolkit. Default: the node has it."),
      field<T, Strings>("modules", &T::modules, list_of(verbatim(module_name)), "Default `[nvidia, nvidia_uvm]`."),
  };
}

Codec<QgpuSpec> qgpu_codec() {
  using Combination = QgpuSpec::Combination;
  const auto combination = object<Combination>({
      field("kernel", &Combination::kernel, verbatim(version_pattern), "A pattern for `uname -r`. Default: any."),
      field("driver", &Combination::driver, verbatim(version_pattern),
            "A pattern for the loaded driver. Default: any."),
  });
  Fields<QgpuSpec> fields = gpu_fields<QgpuSpec>();
  fields.push_back(field("schedulePolicy", &QgpuSpec::schedule_policy,
                         verbatim(one_of({"best-effort", "fixed-share", "burst-share"})),
                         "`best-effort` (default), `fixed-share` or `burst-share`."));
  fields.push_back(
      field("allowed", &QgpuSpec::allowed, list_of(combination), "The node must match one. Default: any."));
  fields.push_back(field("versionFile", &QgpuSpec::version_file, verbatim(node_path),
                         "Where qGPU's module shows its version. Default `/proc/qgpu/version`."));
  return runtime_codec<QgpuSpec>(std::move(fields), [](const Cursor& cursor, QgpuSpec& qgpu) -> Status {
    if (qgpu.is_default() || qgpu.cdi) return {};
    return cursor.invalid("qGPU's pods name no runtime class, so they would get no card",
                          "turn on defaultRuntime or cdi");
  });
}

Codec<EnvdSpec> envd_codec() {
  return object<EnvdSpec>(
      {required(field("artifacts", &EnvdSpec::artifacts, artifacts_codec(), "The envd program: one for each node."))},
      [](const Cursor& cursor, EnvdSpec& envd) {
        return require_one_of(cursor, {{"artifacts", !envd.artifacts.empty()}});
      });
}

/// `cube:` with nothing after it must not be taken for "no Cube", which would remove it.
template <class T>
Codec<T> never_null(Codec<T> codec) {
  codec.shape.reads_null = true;
  return {codec.shape, [read = std::move(codec.read)](const Cursor& cursor) -> Result<T> {
            if (cursor.value->is_null())
              return cursor.invalid("it has no value", "write {} for the defaults, or leave it out");
            return read(cursor);
          }};
}

}  // namespace

std::string toml_text(const std::string& text) {
  const auto parsed = TomlFile::parse(text, "line");
  return parsed ? "" : cat("its ", replace_all(parsed.error().text(), "line:", "line "));
}

Fields<RuntimesSpec> runtime_fields() {
  return {
      field("kata", &RuntimesSpec::kata, never_null(kata_codec()), "Kata Containers."),
      field("cube", &RuntimesSpec::cube, never_null(runtime_codec<CubeSpec>({})),
            "Cube, which its own installer brings."),
      field("nvidia", &RuntimesSpec::nvidia, never_null(runtime_codec(gpu_fields<NvidiaSpec>())),
            "Whole cards, as `nvidia.com/gpu`."),
      field("qgpu", &RuntimesSpec::qgpu, never_null(qgpu_codec()), "Shared and whole cards, through qGPU."),
      field("envd", &RuntimesSpec::envd, never_null(envd_codec()), "envd for sandboxes, in /opt/nodesmith/envd."),
  };
}

Status refuse_rival_runtimes(const Cursor& profile, const RuntimesSpec& runtimes) {
  Strings given;
  if (runtimes.cube) given.emplace_back("cube");
  if (runtimes.nvidia) given.emplace_back("nvidia");
  if (runtimes.qgpu) given.emplace_back("qgpu");
  if (given.size() < 2) return {};
  return profile.at(profile.value->any_case(given[1]))
      .invalid(cat(given[0], " and ", given[1], " cannot share a node: ",
                   runtimes.cube ? "GPU pods do not run in a Cube guest" : "each would hand out the same card"),
               "give each a pool of its own");
}

}  // namespace nodesmith
