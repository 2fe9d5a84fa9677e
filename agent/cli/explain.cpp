#include "agent/cli/explain.h"

#include "render/spec/kinds.h"

namespace nodesmith {
namespace {

std::string field_rows(const Shape& shape, const std::string& prefix) {
  std::string rows;
  for (const auto& field : shape.fields) {
    rows += cat("| `", prefix, field.name, "` | ", field.shape.type, " | ", field.required ? "Required. " : "",
                field.about, " |\n");
    std::string inner = prefix + field.name;
    if (field.shape.type.starts_with("list")) inner += "[]";
    if (field.shape.type.starts_with("map")) inner += ".*";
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

}  // namespace

Result<std::string> explain(const std::string& topic) {
  const std::string name = lower(topic);
  if (name == "nodeprofile") return field_table(node_profile_codec().shape);
  if (name == "kubeletconfig" || name == "kct") return field_table(kubelet_config_codec().shape);
  if (name == "containerdconfig" || name == "cct") return field_table(containerd_config_codec().shape);
  if (name == "reasons") return reason_table();
  for (const auto& info : all_reasons()) {
    if (lower(info.name) == name) return cat(info.meaning, '\n');
  }
  return fail(Reason::Usage, topic, "there is no such topic",
              "give NodeProfile, KubeletConfig, ContainerdConfig, reasons, or a reason code");
}

}  // namespace nodesmith
