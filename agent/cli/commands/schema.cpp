// `nodesmith schema`: JSON Schemas (draft 7) for editors, from the tables that the parser uses. A schema knows fields
// and their types, and passes all that `validate` does; the rules about values are only there.
#include <cctype>

#include "agent/cli/commands/commands.h"
#include "agent/cli/document_kind.h"
#include "agent/cli/output/text.h"
#include "agent/guard/records_json.h"
#include "agent/kube/json.h"

namespace nodesmith {
namespace {

struct SchemaOptions {
  std::string kind;
};

/// A schema's patterns have no flag for that.
std::string in_any_case(const Strings& words) {
  std::string pattern;
  for (const char one : lower(join(words, "|")))
    pattern += one >= 'a' && one <= 'z' ? cat('[', one, static_cast<char>(std::toupper(one)), ']') : cat(one);
  return cat("^(", pattern, ")$");
}

Json of_types(const Strings& types) { return {{"type", types}}; }

/// The first branch is what an editor offers. An empty string counts as absent.
Json word_schema(Json offered, Strings words) {
  words.emplace_back();
  return {{"anyOf",
           {{{"enum", std::move(offered)}}, {{"type", Strings{"string", "null"}}, {"pattern", in_any_case(words)}}}}};
}

Json value_schema(const Shape& shape, const std::string& pointer);

/// A name in another letter case leads to the same schema, by its place in the whole: `pointer` is the object's.
void add_field(Json& object, const FieldShape& field, Json schema, const std::string& pointer) {
  const std::string pattern = in_any_case({field.name});
  if (!field.about.empty()) schema["description"] = field.about;
  if (field.shape.reads_null) schema["not"] = {{"type", "null"}};
  object["properties"][field.name] = std::move(schema);
  object["patternProperties"][pattern] = {{"$ref", cat(pointer, "/properties/", field.name)}};
  object["additionalProperties"] = false;
  if (!field.required) return;
  const Json none_matches = {{"propertyNames", {{"not", {{"pattern", pattern}}}}}};
  object["allOf"].push_back({{"anyOf", {{{"required", Strings{field.name}}}, {{"not", none_matches}}}}});
}

Json object_schema(const Strings& types, const FieldShapes& fields, const std::string& pointer) {
  Json schema = of_types(types);
  for (const auto& field : fields) {
    const std::string inner = cat(pointer, "/properties/", field.name);
    add_field(schema, field, value_schema(field.shape, inner), pointer);
  }
  return schema;
}

Json value_schema(const Shape& shape, const std::string& pointer) {
  if (shape.item) {
    const bool list = shape.holds == Shape::Holds::List;
    const char* keyword = list ? "items" : "additionalProperties";
    Json schema = of_types({list ? "array" : "object", "null"});
    schema[keyword] = value_schema(*shape.item, cat(pointer, '/', keyword));
    return schema;
  }
  if (!shape.words.empty()) return word_schema(shape.words, shape.words);
  const std::string& type = shape.type;
  if (type == "object" || type == "mapping") return object_schema({"object", "null"}, shape.fields, pointer);
  if (type == "string or object") return object_schema({"string", "object"}, shape.fields, pointer);
  if (type == "boolean") return word_schema({true, false}, {"true", "false", "yes", "no", "y", "n", "on", "off"});
  if (type == "number") return {{"type", Strings{"integer", "string", "null"}}, {"pattern", "^[-+]?[0-9]*$"}};
  // Text is taken as it was written, whatever type YAML gives it.
  if (type == "string") return of_types({"string", "number", "boolean", "null"});
  return of_types({"string", "number", "null"});
}

std::string document_schema(const std::string& api_version, const std::string& kind, const Shape& spec) {
  Json schema = {{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", kind}, {"type", "object"}};
  add_field(schema, {.name = "apiVersion", .required = true}, {{"const", api_version}}, "#");
  add_field(schema, {.name = "kind", .required = true}, {{"const", kind}}, "#");
  const Json text = {{"type", "string"}};
  add_field(schema, {.name = "metadata", .required = true},
            {{"type", "object"}, {"properties", {{"name", text}, {"namespace", text}}}}, "#");
  add_field(schema, {"spec"}, value_schema(spec, "#/properties/spec"), "#");
  add_field(schema, {"status"}, of_types({"object", "null"}), "#");
  return print_json(schema);
}

Result<int> print_schema(const SchemaOptions& options) {
  const auto known = document_kind(options.kind);
  if (!known)
    return fail(Reason::Usage, options.kind, "there is no such kind",
                "give NodeProfile, KubeletConfig or ContainerdConfig");
  print(document_schema(known->api_version, known->name, known->spec));
  return 0;
}

}  // namespace

void declare_schema(CliCommand& command) {
  auto& options = command.runs(print_schema);
  command.option("KIND", "TEXT", options.kind, "NodeProfile, KubeletConfig or ContainerdConfig").required();
  command.example("Write the schema of profiles to a file", "NodeProfile > nodeprofile.json");
}

}  // namespace nodesmith
