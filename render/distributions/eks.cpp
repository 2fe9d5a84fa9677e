// Amazon EKS on Amazon Linux 2023. At each boot nodeadm writes the daemons' files from the user data and the
// NodeConfigs in /etc/eks/nodeadm.d. So a key goes where nodeadm would put it, and into a NodeConfig too: a boot then
// changes nothing.
#include <algorithm>

#include "render/distributions/kind.h"
#include "render/formats/kubelet_schema.h"
#include "render/formats/yaml_splice.h"
#include "render/node/containerd_schema.h"
#include "render/node/unit.h"

namespace nodesmith {
namespace {

constexpr const char* eks_environment = "/etc/eks/kubelet/environment";
constexpr const char* eks_drop_ins = "/etc/kubernetes/kubelet/config.json.d";
constexpr const char* node_configs = "/etc/eks/nodeadm.d";

bool is_eks(const Facts& facts) {
  return facts.files->exists(eks_environment) || facts.files->exists(path_under(unit_folder, "nodeadm-config.service"));
}

bool has_split_cri_names(std::string_view config) {
  return contains(config, cri_runtime_plugin) || contains(config, cri_images_plugin);
}

/// What nodeadm makes of the NodeConfigs' `containerd.config`. It starts from its template for version 3 only if they
/// are empty or have one of that version's names. So where the user data has older names, ours must be older too.
struct ContainerdSpelling {
  int version = 2;
  bool is_migrated = false;  ///< The file on the node is of a later version.

  explicit ContainerdSpelling(const Facts& facts) {
    const auto live = TomlFile::parse(text_on_node(facts, usual_config_toml), "");
    const Yaml merged = parse_first_yaml(text_on_node(facts, "/run/eks/nodeadm/config.json"), "").value_or(Yaml());
    const std::string& given = merged["spec"]["containerd"]["config"].text;
    version = live ? declared_version(*live).value_or(std::nullopt).value_or(2) : 2;
    is_migrated = version > 2 && !trim(given).empty() && !has_split_cri_names(given);
    if (is_migrated) version = 2;
  }

  [[nodiscard]] TomlKey of(const TomlKey& key) const { return is_migrated ? spelt_for(migrated_key(key), 2) : key; }
};

std::optional<Problem> why_not_in_node_config(const Distribution::Key& key, const Facts& facts) {
  const auto refusal = [&](std::string_view why, std::string hint) {
    return Problem{Reason::UnsupportedDistribution, "", cat("this node runs EKS, ", why), std::move(hint)};
  };
  const Unit last_run = load_unit(*facts.files, "nodeadm-run.service").value_or(Unit());
  if (last_run.file && !contains(last_run.value("ExecStart"), node_configs) && !facts.files->exists(node_configs))
    return refusal("whose nodeadm would undo it at the next boot", "images from v20251023 keep it");
  if (key.secret) {
    return refusal("whose nodeadm would write this credential to its log",
                   "give a registry's credentials with via: Header");
  }
  if (key.format == KeyFormat::Toml && !key.value)
    return refusal("whose nodeadm would put it back at the next boot", "take it out of the user data");
  if (const ContainerdSpelling spelling(facts);
      key.format == KeyFormat::Toml && spelling.is_migrated && has_new_cri_name(spelling.of(key.key))) {
    return refusal("whose nodeadm would drop the user data's containerd.config beside it",
                   "write that in the names of config version 3");
  }
  if (key.format == KeyFormat::Flags && kubelet_flag(key.key.at(1))->type == KubeletField::Type::List)
    return refusal("whose nodeadm can only add to this flag's list", "take the flag out of the user data");
  return std::nullopt;
}

std::string containerd_part(const std::vector<Distribution::Key>& keys, const Facts& facts) {
  const ContainerdSpelling spelling(facts);
  std::string lines;
  for (const auto& [format, key, value, secret] : keys) {
    if (format == KeyFormat::Toml)
      lines += cat("      ", toml_key_text(spelling.of(key)), " = ", value.value_or(""), '\n');
  }
  if (lines.empty()) return "";
  if (spelling.version > 2 && !has_split_cri_names(lines))
    lines += cat("      [plugins.\"", cri_runtime_plugin, "\"]\n");
  return "  containerd:\n    config: |\n" + lines;
}

Result<std::string> node_config_with(const std::vector<Distribution::Key>& keys, const Facts& facts) {
  Strings flags;
  YamlEdits edits;
  for (const auto& [format, key, value, secret] : keys) {
    if (format == KeyFormat::Yaml)
      edits.emplace_back(Strings{"spec", "kubelet", "config"} + key, value.value_or("null"));
    // nodeadm passes the folder by itself.
    if (format != KeyFormat::Flags || key.at(1) == "config-dir") continue;
    const std::string member = key.size() > 2 ? cat(key.back(), kubelet_flag(key.at(1))->sign()) : "";
    flags.push_back(json_string(cat("--", key.at(1), '=', member, value.value_or(""))));
  }
  if (!flags.empty()) edits.emplace_back(Strings{"spec", "kubelet", "flags"}, cat('[', join(flags, ","), ']'));
  const std::string containerd = containerd_part(keys, facts);
  const std::string text =
      cat("# Managed by nodesmith, so that nodeadm keeps its settings at boot.\n",
          "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n", containerd.empty() ? "" : "spec:\n", containerd);
  return yaml_edit_all(text, node_configs, edits);
}

Status describe_eks(const Facts& facts, Distribution& eks) {
  // Earlier images call it 00-nodeadm.conf.
  eks.kubelet_drop_in = path_under(eks_drop_ins, "40-nodeadm.conf");
  const Strings names = facts.files->list(eks_drop_ins).value_or(Strings());
  if (is_among("00-nodeadm.conf", names) && !is_among("40-nodeadm.conf", names))
    eks.kubelet_drop_in = path_under(eks_drop_ins, "00-nodeadm.conf");

  using enum Distribution::Generated::At;
  const std::string patch = "set its keys with kubelet.patch";
  eks.generated = {{"/etc/kubernetes/kubelet/config.json", Boot, patch},
                   {eks.kubelet_drop_in, Boot, patch},
                   {eks_environment, Boot, patch},
                   {usual_config_toml, Boot, "set its keys with a ContainerdConfig under main.mode: Merge"}};
  const Facts node{.files = facts.files};
  eks.carrier = {path_under(node_configs, "zz-nodesmith.yaml"),
                 [node](const Distribution::Key& key) { return why_not_in_node_config(key, node); },
                 [node](const std::vector<Distribution::Key>& keys) { return node_config_with(keys, node); }};
  return {};
}

}  // namespace

const DistributionKind eks_kind{"EKS", is_eks, describe_eks};

}  // namespace nodesmith
