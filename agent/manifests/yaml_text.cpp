#include "agent/manifests/yaml_text.h"

#include "render/formats/yaml_spelling.h"

namespace nodesmith {
namespace {

Yaml tree_of(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_string()) return {.kind = Yaml::Kind::Scalar, .quoted = true, .text = json.get<std::string>()};
  if (json.is_primitive()) return {.kind = Yaml::Kind::Scalar, .text = json_text(json)};
  Yaml tree{json.is_object() ? Yaml::Kind::Map : Yaml::Kind::List};
  for (const auto& item : json.items()) {
    tree.items.push_back(tree_of(item.value()));
    if (json.is_object()) tree.items.back().key = item.key();
  }
  return tree;
}

}  // namespace

std::string yaml_text(const std::vector<Json>& objects) {
  const YamlStyle style{.list_step = "  "};
  std::string text;
  for (const auto& object : objects) {
    const Yaml tree = tree_of(object);
    text += "---\n";
    for (const auto& member : tree.items) text += cat(style.word(member.key), ':', style.block(member, ""), '\n');
  }
  return text;
}

}  // namespace nodesmith
