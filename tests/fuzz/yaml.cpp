#include <set>

#include "render/formats/yaml_splice.h"
#include "tests/fuzz/splices.h"

namespace nodesmith {
namespace {

/// An edit may turn a null into a mapping, and may leave a mapping empty, so neither counts.
void add_leaves(const Yaml& value, const Strings& place, const Strings& skipped, std::set<std::string>& leaves) {
  if (place == skipped || value.is_null()) return;
  if (value.kind != Yaml::Kind::Map) {
    leaves.insert(cat(join(place, "/"), '=', typed_json(value)));
    return;
  }
  for (const auto& member : value.items) add_leaves(member, place + Strings{member.key}, skipped, leaves);
}

std::string yaml_beside(const std::string& text, const Strings& key) {
  std::set<std::string> leaves;
  add_leaves(expect_value(parse_first_yaml(text, "f"), "an edited file is YAML"), {}, key, leaves);
  return join({leaves.begin(), leaves.end()}, "\n");
}

std::optional<std::string> yaml_as_json(std::string_view value) {
  const auto parsed = parse_first_yaml(value, "f");
  return parsed ? std::optional(typed_json(*parsed)) : std::nullopt;
}

}  // namespace

void fuzz_yaml(std::string_view input) { check_splices({KeyFormat::Yaml, yaml_beside, yaml_as_json}, input); }

}  // namespace nodesmith
