#include "agent/cli/commands/explain.h"

#include "render/owners/node_profile.h"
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

std::optional<DocumentKind> document_kind(const std::string& name) {
  constexpr const char* bke = "bke.bocloud.com/v1beta1";
  if (lower(name) == "nodeprofile") return {{"nodesmith.dev/v1alpha1", "NodeProfile", node_profile_codec().shape}};
  if (is_among(lower(name), {"kubeletconfig", "kct"})) return {{bke, "KubeletConfig", kubelet_config_codec().shape}};
  if (is_among(lower(name), {"containerdconfig", "cct"}))
    return {{bke, "ContainerdConfig", containerd_config_codec().shape}};
  return std::nullopt;
}

Result<std::string> explain(const std::string& topic) {
  if (const auto kind = document_kind(topic)) return field_table(kind->spec);
  const std::string name = lower(topic);
  if (name == "reasons") return reason_table();
  for (const auto& info : all_reasons()) {
    if (lower(info.name) == name) return cat(info.meaning, '\n');
  }
  return fail(Reason::Usage, topic, "there is no such topic",
              "give NodeProfile, KubeletConfig, ContainerdConfig, reasons, or a reason code");
}

}  // namespace nodesmith
