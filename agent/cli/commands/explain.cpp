// `nodesmith explain`: the reference, as Markdown, from the tables that the parser and the errors use.
#include "agent/cli/commands/commands.h"
#include "agent/cli/document_kind.h"
#include "agent/cli/output/text.h"

namespace nodesmith {
namespace {

struct ExplainOptions {
  std::string topic;
};

std::string field_rows(const Shape& shape, const std::string& prefix) {
  if (shape.item) return field_rows(*shape.item, prefix);
  std::string rows;
  for (const auto& field : shape.fields) {
    rows += cat("| `", prefix, field.name, "` | ", field.shape.type, " | ", field.required ? "Required. " : "",
                field.about, " |\n");
    std::string inner = prefix + field.name;
    if (field.shape.holds == Shape::Holds::List) inner += "[]";
    if (field.shape.holds == Shape::Holds::Map) inner += ".*";
    rows += field_rows(field.shape, inner + '.');
  }
  return rows;
}

std::string field_table(const Shape& shape) {
  return "| Field of `spec` | Type | Meaning |\n|---|---|---|\n" + field_rows(shape, "");
}

std::string reason_table() {
  std::string table = "| Reason | Exit | Meaning |\n|---|---|---|\n";
  for (const auto& info : all_reasons()) {
    table += cat("| `", info.name, "` | ", info.exit_code == 0 ? "warning" : cat(info.exit_code), " | ", info.meaning,
                 " |\n");
  }
  return table;
}

Result<std::string> explanation_of(const std::string& topic) {
  if (const auto kind = document_kind(topic)) return field_table(kind->spec);
  const std::string name = lower(topic);
  if (name == "reasons") return reason_table();
  for (const auto& info : all_reasons()) {
    if (lower(info.name) == name) return cat(info.meaning, '\n');
  }
  return fail(Reason::Usage, topic, "there is no such topic",
              "give NodeProfile, KubeletConfig, ContainerdConfig, reasons, or a reason code");
}

Result<int> explain(const ExplainOptions& options) {
  print(TRY(explanation_of(options.topic)));
  return 0;
}

}  // namespace

void declare_explain(CliCommand& command) {
  auto& options = command.runs(explain);
  command
      .option("TOPIC", "TEXT", options.topic,
              "A kind of document (NodeProfile, KubeletConfig or ContainerdConfig), a reason code, or the word reasons "
              "for all of those codes")
      .required();
  command.example("List the fields of a profile", "NodeProfile");
  command.example("Say what the code of an error means", "DrainRequired");
}

}  // namespace nodesmith
