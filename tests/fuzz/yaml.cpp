#include "render/formats/yaml_splice.h"
#include "tests/fuzz/splices.h"

namespace nodesmith {
namespace {

/// An edit may turn a null into a mapping, and may leave a mapping empty, so neither counts.
void add_leaves(const Yaml& value, const Strings& key, Leaves& leaves) {
  if (value.kind == Yaml::Kind::Map) {
    for (const auto& member : value.items) add_leaves(member, key + Strings{member.key}, leaves);
  } else if (!value.is_null()) {
    leaves[key] = typed_json(value);
  }
}

Leaves yaml_leaves(const std::string& text) {
  Leaves leaves;
  add_leaves(expect_value(parse_first_yaml(text, "f"), "an edited file is YAML"), {}, leaves);
  return leaves;
}

std::optional<std::string> yaml_as_json(std::string_view value) {
  const auto parsed = parse_first_yaml(value, "f");
  return parsed ? std::optional(typed_json(*parsed)) : std::nullopt;
}

}  // namespace

void fuzz_yaml(std::string_view input) { check_splices({KeyFormat::Yaml, yaml_leaves, yaml_as_json}, input); }

}  // namespace nodesmith
