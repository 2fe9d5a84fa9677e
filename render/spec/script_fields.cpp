// Scripts: a profile's, a ContainerdConfig's, and a KubeletConfig's commands.
#include "render/spec/kinds.h"

namespace nodesmith {
namespace {

std::string argument(const std::string& text) {
  return contains(text, {"\0", 1}) ? "a program cannot be given a NUL character" : "";
}

Codec<DataSource> environment_source_codec() {
  auto fields = data_source_fields(/*with_key=*/false);
  fields.push_back(field("prefix", &DataSource::prefix, verbatim(variable_name), "Goes before each key."));
  return object<DataSource>(std::move(fields), [](const Cursor& cursor, DataSource& source) {
    return require_one_of(cursor,
                          {{"secretRef", source.secret.has_value()}, {"configMapRef", source.config_map.has_value()}});
  });
}

Field<ScriptSpec> args_field() {
  return field("args", &ScriptSpec::args, list_of(verbatim(argument)), "Its arguments.");
}

Field<ScriptSpec> interpreter_field() {
  return field("interpreter", &ScriptSpec::interpreter, verbatim(argument),
               "With any options. Default: its `#!` line, else `/bin/bash`.");
}

Field<ScriptSpec> script_path_field() {
  return field("path", &ScriptSpec::path, verbatim(node_path), "A script that is on the node.");
}

Fields<Reference> reference_fields(std::string_view default_about = "`bke-system`") {
  return {required(field("name", &Reference::name, verbatim(), "Its name.")),
          field("namespace", &Reference::name_space, verbatim(), cat("Default: ", default_about, '.'))};
}

}  // namespace

Codec<Reference> reference_codec(std::string_view default_about) {
  return object<Reference>(reference_fields(default_about));
}

std::string variable_name(const std::string& name) {
  return is_word(name, "_") && (name.front() < '0' || name.front() > '9')
             ? ""
             : cat('"', name, "\" is not the name of an environment variable");
}

Fields<DataSource> data_source_fields(bool with_key) {
  auto fields = reference_fields();
  if (with_key) fields.push_back(required(field("key", &Reference::key, verbatim(key_name), "One of its keys.")));
  const auto reference = object<Reference>(std::move(fields));
  return {field("secretRef", &DataSource::secret, reference, "From a Secret. No diff or log shows it."),
          field("configMapRef", &DataSource::config_map, reference, "From a ConfigMap.")};
}

std::string key_name(const std::string& name) {
  constexpr std::size_t longest = 253;
  return is_word(name, "-_.") && name.size() <= longest && name != "." && !name.starts_with("..")
             ? ""
             : cat('"', name, "\" may have only letters, digits, \"-\", \"_\" and \".\"");
}

Codec<ScriptSpec> script_codec() {
  auto config_map = reference_fields();
  config_map.push_back(
      field("key", &Reference::key, verbatim(), "Default: each `*.sh` key, in the order of their names."));
  return object<ScriptSpec>(
      {
          required(field("name", &ScriptSpec::name, verbatim(key_name), "It stays the same script under this name.")),
          field("content", &ScriptSpec::content, verbatim(), "Its text."),
          field("configMapRef", &ScriptSpec::config_map, object<Reference>(std::move(config_map)), "Or a ConfigMap."),
          script_path_field(),
          interpreter_field(),
          args_field(),
          field("env", &ScriptSpec::environment, map_of(verbatim(argument), variable_name),
                "Variables for it, its `check` and its `undo`."),
          field("envFrom", &ScriptSpec::environment_from, list_of(environment_source_codec()),
                "A variable for each key of these. A later one wins, and `env` wins over all."),
          field("phase", &ScriptSpec::phase, choice<Phase>({"Before", "After"}),
                "`Before` (default) any file is written, or `After` the restarts and probes."),
          field("run", &ScriptSpec::run, choice<ScriptSpec::Run>({"OnChange", "Once", "EveryBoot"}),
                "`OnChange` (default): once for each content. `Once`: whatever the content. `EveryBoot`: as "
                "`OnChange`, and after each boot."),
          field("timeout", &ScriptSpec::timeout, duration(), "Then it is ended, with its children. Default `10m`."),
          field("check", &ScriptSpec::check, verbatim(argument),
                "A shell command that exits 0 if the script's work is in place. It must change nothing."),
          field("undo", &ScriptSpec::undo, verbatim(), "A script that takes this one's work back."),
          field("reboot", &ScriptSpec::reboot, boolean(), "The node needs a reboot once it has run."),
      },
      [](const Cursor& cursor, ScriptSpec& script) -> Status {
        if (script.reboot && script.run == ScriptSpec::Run::EveryBoot)
          return cursor.invalid("a script that runs at every boot cannot ask for a reboot: it would never end");
        return require_one_of(cursor, {{"content", !script.content.empty()},
                                       {"configMapRef", script.config_map.has_value()},
                                       {"path", !script.path.empty()}});
      });
}

Codec<ScriptSpec> containerd_script_codec() {
  return object<ScriptSpec>(
      {
          field("content", &ScriptSpec::content, verbatim(), "The script's text. It wins over `path`."),
          script_path_field(),
          interpreter_field(),
          args_field(),
      },
      [](const Cursor& cursor, ScriptSpec& script) -> Status {
        script.name = "containerd-script";
        if (!script.content.empty()) script.path.clear();
        if (!script.content.empty() || !script.path.empty() || script.args.empty()) return {};
        return fail(Reason::MissingField, cursor.place(), R"(a script needs "content" or "path")");
      });
}

Codec<std::vector<ScriptSpec>> kubelet_commands_codec() {
  auto codec = list_of(object<ScriptSpec>({
      required(field("command", &ScriptSpec::program, verbatim(argument),
                     "A program on the node. Without `args`, a line for `sh -c`.")),
      args_field(),
      field("workingDir", &ScriptSpec::working_folder, verbatim(node_path), "Where it runs."),
  }));
  codec.read = [read = codec.read](const Cursor& cursor) -> Result<std::vector<ScriptSpec>> {
    auto commands = TRY(read(cursor));
    int number = 0;
    for (auto& command : commands) {
      command.name = cat("kubelet-command-", ++number);
      if (command.args.empty()) command.args = {"-c", std::exchange(command.program, "/bin/sh")};
    }
    return commands;
  };
  return codec;
}

}  // namespace nodesmith
