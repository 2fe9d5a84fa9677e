#include "render/spec/referenced_data.h"

#include "base/digest.h"
#include "render/spec/credentials.h"
#include "render/spec/kinds.h"

namespace nodesmith {
namespace {

/// Reads the sources of one owner.
struct DataReader {
  const Lookup& documents;
  const Lookup& secrets;
  Substitution& substitution;

  /// Only the key that it names, if it names one.
  Result<std::map<std::string, DataKey>> read(const DataSource& source) const {
    Reference reference = source.secret.value_or(source.config_map.value_or(Reference()));
    if (reference.name_space.empty()) reference.name_space = default_namespace;
    const Document& document = *TRY(source.secret ? secrets("Secret", reference) : documents("ConfigMap", reference));
    auto data = TRY(data_of(document));
    if (!reference.key.empty() && !data.contains(reference.key))
      return fail(Reason::ReferenceNotFound, reference.place,
                  cat("the ", document.title(), " has no key ", reference.key));
    std::erase_if(data, [&](const auto& one) { return !is_among(reference.key, {"", one.first}); });
    if (!source.secret) return data;
    for (const auto& [name, key] : data) use_whole_key(substitution.used_of_secrets[document.title()], name);
    return data;
  }

  Status add_variables(ScriptSpec& script) const {
    auto given = std::exchange(script.environment, {});
    for (const auto& source : script.environment_from) {
      for (const auto& [key, value] : TRY(read(source))) {
        const std::string name = source.prefix + key;
        if (!variable_name(name).empty() || contains(value.bytes, {"\0", 1})) {
          add_problems(substitution.warnings, {{Reason::NotRead, value.place,
                                                cat("it cannot be a variable, so ", script.name, " does not get it")}});
          continue;
        }
        script.environment[name] = value.bytes;
        if (source.secret) add_once(script.secret_variables, name);
      }
    }
    for (auto& [name, value] : given) script.environment[name] = std::move(value);
    return {};
  }
};

}  // namespace

Result<std::map<std::string, DataKey>> data_of(const Document& document, const std::string& only) {
  const Cursor top{&document.body, &document};
  const bool is_secret = document.kind == "Secret";
  const std::string_view plain = is_secret ? "stringData" : "data";
  std::map<std::string, DataKey> keys;
  for (const std::string_view part : {plain, std::string_view(is_secret ? "data" : "binaryData")}) {
    for (const auto& key : TRY(top.at(document.body.any_case(part)).items(Yaml::Kind::Map))) {
      if (!only.empty() && key.value->key != only) continue;
      TRY(check_key(key, key_name));
      const std::string text = TRY(verbatim().read(key));
      const auto bytes = part == plain ? text : from_base64(text);
      if (!bytes) return key.invalid("expected base64");
      // A Secret's stringData wins, as it does in the API server.
      if (!keys.emplace(key.value->key, DataKey{key.place(), *bytes}).second && !is_secret)
        return fail(Reason::DuplicateField, key.place(), "this key is under \"data\" too");
    }
  }
  return keys;
}

std::vector<Reference> config_maps_of(const HostSpec& host) {
  std::vector<Reference> all;
  const auto add = [&](const auto& holder) {
    if (holder.config_map) all.push_back(*holder.config_map);
  };
  for (const auto& script : host.scripts) {
    add(script);
    std::ranges::for_each(script.environment_from, add);
  }
  std::ranges::for_each(host.files, add, &FileSpec::from);
  return all;
}

Status fill_in_data(HostSpec& host, const Lookup& documents, const Lookup& secrets, Substitution& substitution) {
  const DataReader reader{documents, secrets, substitution};
  for (auto& file : host.files) {
    if (file.from.secret || file.from.config_map) file.content = TRY(reader.read(file.from)).begin()->second.bytes;
  }
  for (auto& script : host.scripts) TRY(reader.add_variables(script));
  return {};
}

}  // namespace nodesmith
