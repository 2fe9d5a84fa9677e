#include "render/features/kubelet_settings.h"

#include <utility>

#include "render/formats/flags_file.h"
#include "render/formats/kubelet_values.h"
#include "render/formats/yaml_splice.h"

namespace nodesmith {
namespace {

/// A package's unit is not ours to edit, and one under /run does not last. A drop-in repeats its line instead.
void move_to_drop_in(SharedKey& key, const WordSource& source, const Service& service) {
  UnitSettings lines = {{"Service", "ExecStart", ""}, {"Service", "ExecStart", service.unit.value("ExecStart")}};
  if (source.holder != "ExecStart") {
    // As it is written, with its specifiers.
    std::string assignment;
    for (const auto& entry : split_unit_words(replace_all(join(service.unit.values("Environment"), " "), "%", "%%"))) {
      if (entry.starts_with(source.holder + '=')) assignment = entry;
    }
    lines = {{"Service", "Environment", replace_all(quote_unit_word(assignment), "%%", "%")}};
  }
  key.path = drop_in_path(service.unit.name, cat("zz-nodesmith-", lower(source.holder), ".conf"));
  key.seed = print_unit(lines);
  key.is_copy = true;
}

/// For a kubelet with no folder of drop-ins.
constexpr const char* own_kubelet_folder = "/etc/kubernetes/kubelet.conf.d";

class SettingPlacer {
 public:
  SettingPlacer(const KubeletSetup& kubelet, bool edits_config, const RenderContext& context)
      : kubelet_(&kubelet), context_(&context), edits_config_(edits_config), folder_(kubelet.drop_in_folder) {
    const std::string& own = context.facts.distribution.kubelet_drop_in;
    if (!edits_config && !own.empty() && is_among(folder_, {"", folder_of(own)})) home_ = own;
    if (folder_.empty()) folder_ = home_.empty() ? own_kubelet_folder : folder_of(home_);
  }

  Status place(const SharedKey& setting) {
    const Yaml value =
        TRY(parse_first_yaml(cat("{\"value\": ", setting.value.value_or("null"), '}'), setting.path))["value"];
    const bool holds = is_same_setting(kubelet_field(setting.key), value, kubelet_->value(setting.key));
    if (!home_.empty() && !(holds && value.is_null())) TRY(put_in_drop_in(setting, value, home_));
    const auto* flag = kubelet_->flag_for(setting.key);
    if (kubelet_->service.is_hosted && (flag != nullptr || home_.empty())) {
      // No owner may rely on another's file, which goes with that owner.
      const bool is_given = holds && (flag == nullptr || !name_of(flag->source.path).starts_with("zz-nodesmith-"));
      return is_given || setting.only_if_held ? Status() : pass_through_host(setting, value);
    }
    if (holds || (flag == nullptr && home_wins(setting.key))) return {};
    // Beside a config, a flag would replace a whole mapping.
    const bool has_only_flags = !kubelet_->reads_config && kubelet_->drop_in_folder.empty();
    if (flag != nullptr || has_only_flags) {
      const bool is_set = TRY(put_in_flag(setting, value, flag != nullptr ? flag->source : kubelet_->service.room));
      if (is_set || flag != nullptr) return {};
    }
    return put_in_drop_in(setting, value, path_under(folder_, "zz-nodesmith.conf"));
  }

 private:
  [[nodiscard]] bool home_wins(const Strings& key) const {
    const auto* config = kubelet_->config_for(key);
    const bool in_main = config == nullptr || (kubelet_->reads_config && config->path == kubelet_->config_path);
    return edits_config_ ? in_main : !home_.empty() && (in_main || config->path <= home_);
  }

  /// The flag's name, and the member if it has any. Empty if no flag can say it.
  static Strings flag_key(const SharedKey& setting, const Yaml& value) {
    const KubeletField* field = kubelet_field(setting.key);
    if (field == nullptr || field->flag.empty() || setting.secret) return {};
    const auto text = flag_text(*field, value);
    const bool is_member = setting.key.size() > field->key().size();
    if (!text || !is_plain_flag_text(*text) || is_member != field->has_members()) return {};
    if (!is_member) return {cat(field->flag)};
    return is_plain_flag_text(setting.key.back()) ? Strings{cat(field->flag), setting.key.back()} : Strings();
  }

  /// Whether it could.
  Result<bool> put_in_flag(SharedKey key, const Yaml& value, const WordSource& source) {
    Strings flag = flag_key(key, value);
    if (flag.empty()) return false;
    key.value = flag_text(*kubelet_field(key.key), value);
    key.key = std::move(flag);
    return write_flag_at(std::move(key), source);
  }

  Result<bool> write_flag_at(SharedKey key, const WordSource& source) {
    if (source.holder.empty() || source.path.empty()) return false;
    key.path = TRY(context_->node.follow(source.path));
    // A file that a document gives whole says what its author wants.
    if (context_->node.has(key.path)) return false;
    key.key.insert(key.key.begin(), source.holder);
    key.format = KeyFormat::Flags;
    key.seed.clear();
    key.effects.reload = !is_among(source.path, kubelet_->service.environment_files);
    if (key.effects.reload && !key.path.starts_with("/etc/")) move_to_drop_in(key, source, kubelet_->service);
    context_->resources.keys.push_back(std::move(key));
    return true;
  }

  /// Unlike `--config`, `--config-dir` leaves the defaults for authentication as they are.
  Status put_in_drop_in(SharedKey key, const Yaml& value, const std::string& path) {
    if (kubelet_->drop_in_folder.empty() && !key.only_if_held && !std::exchange(named_folder_, true)) {
      const SharedKey flag{.key = {"config-dir"}, .value = folder_, .effects = key.effects};
      TRY(write_flag_at(flag, kubelet_->service.room));
    }
    key.path = TRY(context_->node.follow(path));
    key.value = typed_json(value);
    context_->resources.keys.push_back(std::move(key));
    return {};
  }

  Status pass_through_host(const SharedKey& setting, const Yaml& value) const {
    const Distribution& distribution = context_->facts.distribution;
    const Strings flag = flag_key(setting, value);
    if (flag.empty() && (edits_config_ || !home_.empty())) return {};
    if (flag.empty()) {
      return fail(Reason::UnsupportedDistribution, "kubelet." + join(setting.key, "."),
                  cat("this release of ", distribution.name, " takes only flags, and no flag can say this"),
                  "it needs " + distribution.kubelet.drop_ins_need);
    }
    const KubeletField& field = *kubelet_field(setting.key);
    const std::string member = flag.size() > 1 ? flag.back() : "";
    auto [path, content] = distribution.kubelet_flag_file(
        field.flag, member, cat(member.empty() ? "" : cat(member, field.sign()), flag_text(field, value).value_or("")));
    return context_->declare({std::move(path), std::move(content), setting.effects});
  }

  const KubeletSetup* kubelet_;
  const RenderContext* context_;
  bool edits_config_;
  std::string folder_;  ///< Of the drop-ins, once the kubelet has one.
  std::string home_;    ///< The drop-in that stands in for a config that we may not edit. Or empty.
  bool named_folder_ = false;
};

}  // namespace

Result<bool> has_editable_config(const KubeletSetup& kubelet, const RenderContext& context) {
  const std::string path = TRY(context.node.follow(kubelet.config_path));
  return kubelet.reads_config && context.facts.distribution.generated_at(path) == nullptr &&
         !context.facts.is_vendors(path);
}

Status make_kubelet_settings_win(const std::vector<SharedKey>& settings, const KubeletSetup& kubelet,
                                 const RenderContext& context) {
  SettingPlacer placer(kubelet, TRY(has_editable_config(kubelet, context)), context);
  for (const auto& setting : settings) {
    TRY(placer.place(setting));
    if (setting.is_default) continue;
    context.resources.expectations.push_back({Expectation::Of::Kubelet, "kubelet." + join(setting.key, "."),
                                              setting.key, setting.value,
                                              setting.secret || setting.key.front() == "staticPodURLHeader"});
  }
  return {};
}

}  // namespace nodesmith
