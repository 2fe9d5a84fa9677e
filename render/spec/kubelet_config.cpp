// KubeletConfig (kct).
#include "base/node_files.h"
#include "render/spec/kinds.h"
#include "render/spec/unit_fields.h"

namespace nodesmith {
namespace {

std::string yaml_mapping(const std::string& config) {
  const auto parsed = parse_first_yaml(config, "line");
  if (!parsed) return cat("the config does not parse at its ", replace_all(parsed.error().text(), "line:", "line "));
  return parsed->kind == Yaml::Kind::Map ? "" : "the config is not a YAML mapping";
}

std::string file_path(const std::string& path) {
  if (is_among(name_of(path), {"", "."})) return cat('"', path, "\" names a folder, not a file");
  return node_path(path);
}

std::string account(const std::string& owner) {
  const Strings parts = split(owner, ':');
  return parts.size() <= 2 && is_word(parts.front(), "_-.") && is_word(parts.back(), "_-.")
             ? ""
             : "expected USER or USER:GROUP";
}

Codec<unsigned> file_mode() {
  return {{"string"}, [](const Cursor& cursor) -> Result<unsigned> {
            const std::string written = replace_all(TRY(verbatim().read(cursor)), "0o", "0");
            const auto parsed = parse_integer(written, 8);
            const auto mode = static_cast<unsigned>(parsed.value_or(0));
            // Tools that read YAML 1.1 turn a bare 0644 into 420, which as octal gives the group more than the owner.
            const bool plausible = written.starts_with('0') || ((mode >> 3U | mode) & 7U & ~(mode >> 6U)) == 0;
            if (parsed && *parsed >= 0 && *parsed <= 07777 && plausible) return mode;
            return cursor.invalid(cat('"', written, "\" is not a file mode"),
                                  "write it in octal and in quotes, as in \"0644\"");
          }};
}

Codec<FileSpec> file_codec() {
  return object<FileSpec>({
      required(field("path", &FileSpec::path, verbatim(file_path), "Its absolute path on the node.")),
      field("content", &FileSpec::content, verbatim(), "Its bytes. Expressions are not replaced here."),
      field("permissions", &FileSpec::mode, file_mode(),
            "Octal. Default: those of the file that is there, else `0644`."),
      field("owner", &FileSpec::owner, verbatim(account), "`USER` or `USER:GROUP`, by the node's names or by number."),
  });
}

Codec<ServiceSpec> service_codec() {
  return object<ServiceSpec>({
      field("enabled", &ServiceSpec::enabled, boolean(), "`false` leaves the node's unit alone. Default `true`."),
      field("serviceName", &ServiceSpec::name, text(Destination::Line, unit_name),
            "Default: the unit that the kubelet runs in, else `kubelet`."),
      group("unit", "The `[Unit]` section.",
            unit_fields({"Description", "Documentation", "After", "Wants", "Requires"})),
      group("service", "The `[Service]` section. With `execStart` the whole unit is written; without it, a drop-in.",
            unit_fields({"ExecStartPre", "ExecStart", "Restart", "RestartSec", "StartLimitIntervalSec",
                         "StartLimitBurst", "KillMode", "StandardOutput", "StandardError", "SyslogIdentifier",
                         "WorkingDirectory", "User", "Group", "Environment", "EnvironmentFile", "CustomExtra"})),
      group("install", "The `[Install]` section. Its links are made too.", unit_fields({"WantedBy", "RequiredBy"})),
      {{"variables", "Values for `${NAME}` in `raw` and in the unit. They may hold expressions.", {"map of string"}},
       [](const Cursor&, ServiceSpec&) { return Status(); }},
  });
}

/// Variables are read before all else, since `raw` may come first and uses them.
Status read_variables(const Cursor& spec) {
  const Yaml& service = spec.value->any_case("kubeletService");
  std::map<std::string, Substituted> variables;
  for (const auto& one : TRY(spec.at(service).at(service.any_case("variables")).items(Yaml::Kind::Map))) {
    variables[one.value->key] =
        TRY(spec.substitution->apply(TRY(verbatim().read(one)), Destination::File, one.place()));
  }
  spec.substitution->variables = std::move(variables);
  return {};
}

}  // namespace

Codec<KubeletSpec> kubelet_config_codec() {
  auto codec = object<KubeletSpec>({
      group<KubeletSpec>("kubeletConfig", "The kubelet's config file.",
                         {required(group<KubeletSpec>(
                             "kubelet.conf", "Written where the kubelet's `--config` points.",
                             {required(field("raw", &KubeletSpec::config, text(Destination::File, yaml_mapping),
                                             "The whole file, byte for byte after substitution."))}))}),
      field("kubeletService", &KubeletSpec::service, service_codec(), "The kubelet's unit."),
      field("files", &KubeletSpec::files, list_of(file_codec()), "Further files. A change restarts the kubelet."),
  });
  codec.read = [read = codec.read](const Cursor& spec) -> Result<KubeletSpec> {
    TRY(read_variables(spec));
    auto kubelet = read(spec);
    spec.substitution->variables.clear();
    return kubelet;
  };
  return codec;
}

}  // namespace nodesmith
