#include "render/features/config_copy.h"

#include <algorithm>

#include "render/formats/toml_splice.h"
#include "render/node/unit_variables.h"

namespace nodesmith {
namespace {

/// They start from the folder of the file that has them.
Result<std::string> with_absolute_imports(const TomlFile& original) {
  const Strings written = original.strings({"imports"});
  Strings imports = written;
  for (auto& pattern : imports) pattern = path_under(folder_of(original.name()), pattern);
  return imports == written ? original.text()
                            : TRY(toml_edit(original, {"imports"}, toml_strings(imports))).file.text();
}

/// The unit's own variable for the path is best, since the command then follows the system's updates.
Result<UnitSettings> lines_that_name(const std::string& copy, const ContainerdSetup& original, const NodeFiles& node) {
  const Service& service = original.service;
  for (const auto& [name, variable] : TRY(variables_of(node, service.unit))) {
    if (variable.value == original.path && !is_among(variable.source, service.environment_files) &&
        std::ranges::count(service.sources, name, &WordSource::holder) > 0)
      return UnitSettings{{"Service", "Environment", cat(name, '=', copy)}};
  }
  if (service.room.path.empty()) {
    return fail(Reason::NodeFileInvalid, original.path,
                cat("it may not be edited there, and the command of ", service.unit.name, " cannot be given a copy"),
                "copy it to /etc, and name the copy in that command");
  }
  // The last use counts, and containerd refuses both forms together.
  const char* flag = service.flag({"c"}) ? " -c " : " --config ";
  return UnitSettings{{"Service", "ExecStart", ""},
                      {"Service", "ExecStart", cat(service.unit.value("ExecStart"), flag, copy)}};
}

}  // namespace

Result<ContainerdSetup> load_editable_containerd(const RenderContext& context) {
  const Facts& facts = context.facts;
  const std::string drop_in = TRY(context.node.locate(drop_in_path(facts.containerd_unit, "zz-nodesmith-config.conf")));
  // Each owner declares it, also where another has.
  Overlay without(context.node);
  if (TRY(context.node.stat(drop_in)).exists()) without.put(drop_in, {});
  ContainerdSetup original = TRY(load_containerd(facts.with(without)));
  if (original.service.is_hosted || !facts.is_vendors(TRY(context.node.follow(original.path)))) return original;

  const bool is_taken = TRY(context.node.entry(usual_config_toml, NodeFiles::Bytes::Skip)).exists();
  const std::string copy = is_taken ? "/etc/containerd/nodesmith.toml" : usual_config_toml;
  TRY(context.declare({drop_in,
                       print_unit(TRY(lines_that_name(copy, original, without))),
                       {.reload = true, .restart = {facts.containerd_unit}}}));
  return load_containerd(facts, TRY(with_absolute_imports(original.parts.front().file)));
}

}  // namespace nodesmith
