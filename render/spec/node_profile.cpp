// NodeProfile.
#include "render/spec/kinds.h"

namespace nodesmith {

Codec<Reference> reference_codec(std::string_view default_about) {
  return object<Reference>({
      required(field("name", &Reference::name, verbatim(), "Its name.")),
      field("namespace", &Reference::name_space, verbatim(), cat("Default: ", default_about, '.')),
  });
}

Codec<ProfileSpec> node_profile_codec() {
  const auto health_check = object<HealthCheck>(
      {
          required(field("command", &HealthCheck::command, list_of(verbatim()),
                         "A program on the node, and its arguments.")),
          field("timeout", &HealthCheck::timeout, duration(), "How long it is tried for. Default `30s`."),
      },
      [](const Cursor& cursor, HealthCheck& check) -> Status {
        if (check.command.empty() || check.command.front().empty() || has_control_character(check.command.front())) {
          return cursor.invalid("the command must start with the name of a program");
        }
        return {};
      });
  Fields<ProfileSpec> fields = {
      field("nodeSelector", &ProfileSpec::node_selector, map_of(verbatim()),
            "The pool's labels. Not consulted on the node: a profile applies wherever it is given."),
      field("kubeletConfigRef", &ProfileSpec::kubelet_config, reference_codec("`bke-system`"),
            "A KubeletConfig in the input."),
      field("containerdConfigRef", &ProfileSpec::containerd_config, reference_codec("`bke-system`"),
            "A ContainerdConfig in the input."),
      group<ProfileSpec>(
          "expressions", "How expressions run.",
          {
              field("onFailure", &ProfileSpec::on_expression_failure, choice<OnFailure>({"Keep", "Fail"}),
                    "`Keep` (default) warns and leaves the text as it is. `Fail` refuses the change."),
              field("timeout", &ProfileSpec::expression_timeout, duration(), "For each command. Default `10s`."),
          }),
      field("healthChecks", &ProfileSpec::health_checks, list_of(health_check),
            "Each must exit 0 after a change, or it is undone."),
      field("drift", &ProfileSpec::drift, choice<DriftPolicy>({"Report", "Repair"}),
            "What the agent does when someone changes what we own. Default `Report`."),
  };
  for (auto& one : host_fields()) fields.push_back(within(&ProfileSpec::host, std::move(one)));
  return object(fields);
}

}  // namespace nodesmith
