#include "render/spec/document.h"

#include <map>

#include "render/spec/codec.h"

namespace nodesmith {
namespace {

const std::map<std::string, std::string>& api_versions() {
  static const std::map<std::string, std::string> by_kind = {{"NodeProfile", "nodesmith.dev/v1alpha1"},
                                                             {"KubeletConfig", "bke.bocloud.com/v1beta1"},
                                                             {"ContainerdConfig", "bke.bocloud.com/v1beta1"},
                                                             {"ConfigMap", "v1"},
                                                             {"Secret", "v1"}};
  return by_kind;
}

Strings content_fields(const std::string& kind) {
  if (kind == "ConfigMap") return {"data", "binaryData"};
  return kind == "Secret" ? Strings{"data", "stringData"} : Strings{"spec"};
}

/// Catches a slip of indentation, which would otherwise drop part of the spec in silence.
Status check_top_level(const Document& document) {
  std::vector<FieldShape> fields;
  const Strings others = api_versions().at(document.kind) == "v1" ? Strings{"type", "immutable"} : Strings{"status"};
  for (const auto& names : {Strings{"apiVersion", "kind", "metadata"}, content_fields(document.kind), others}) {
    for (const auto& name : names) fields.push_back({name});
  }
  const Cursor top{&document.body, &document};
  TRY(read_fields(top, fields, [](std::size_t, const Cursor&) { return Status(); }));
  // The API server adds many fields here, so only a near miss of the one that decides the owner's name is refused.
  for (const auto& member : TRY(top.at(document.body.any_case("metadata")).items(Yaml::Kind::Map))) {
    const std::string guess =
        lower(member.value->key) == "namespace" ? "" : did_you_mean(member.value->key, {"namespace"});
    if (!guess.empty())
      return fail(Reason::UnknownField, member.place(), cat("unknown field \"", member.value->key, '"'), guess);
  }
  return {};
}

Status add_document(Yaml body, const std::string& source, std::vector<Document>& documents, Problems& warnings) {
  const std::string place = cat(source, ':', body.line);
  const std::string kind = body.any_case("kind").text;
  const std::string api_version = body.any_case("apiVersion").text;
  if (kind.empty()) return fail(Reason::MissingField, place, "this is not a Kubernetes document: it has no \"kind\"");
  if (kind.ends_with("List")) {
    for (const auto& item : body.any_case("items").items) TRY(add_document(item, source, documents, warnings));
    return {};
  }

  const auto known = api_versions().find(kind);
  if (known == api_versions().end()) {
    const std::string guess = did_you_mean(kind, {"NodeProfile", "KubeletConfig", "ContainerdConfig"});
    if (api_version.starts_with("nodesmith.dev/") || (api_version.starts_with("bke.") && !guess.empty())) {
      return fail(Reason::UnknownKind, place, cat("unknown kind \"", kind, '"'), guess);
    }
    warnings.push_back({Reason::UnknownKind, place, cat("skipped a ", kind, ", which nodesmith does not read"), guess});
    return {};
  }
  if (api_version != known->second) {
    return fail(Reason::UnknownKind, place,
                cat("a ", kind, " has apiVersion ", known->second, ", not \"", api_version, '"'));
  }

  const Yaml& metadata = body.any_case("metadata");
  Document document{source, kind, metadata.any_case("namespace").text, metadata.any_case("name").text};
  if (document.name_space.empty()) document.name_space = default_namespace;
  if (document.name.empty()) return fail(Reason::MissingField, place, cat("this ", kind, " has no metadata.name"));
  if (!is_word(document.name, ".-_") || !is_word(document.name_space, "-")) {
    return fail(Reason::InvalidValue, place,
                cat('"', document.name_space, '/', document.name, "\" is not a Kubernetes name"));
  }
  if (kind == "NodeProfile") document.name_space.clear();
  document.body = std::move(body);
  TRY(check_top_level(document));
  for (const auto& other : documents) {
    if (other.owner_name() == document.owner_name()) {
      return fail(Reason::DuplicateField, place,
                  cat(document.title(), " is also at ", other.source, ':', other.body.line));
    }
  }
  documents.push_back(std::move(document));
  return {};
}

}  // namespace

std::string Document::title() const { return cat(kind, ' ', name_space, name_space.empty() ? "" : "/", name); }

std::string Document::owner_name() const { return lower(replace_all(title(), " ", "/")); }

std::string Document::essence() const {
  std::string json = cat(R"({"apiVersion": ")", api_versions().at(kind), R"(", "kind": ")", kind,
                         R"(", "metadata": {"namespace": ")", name_space, R"(", "name": ")", name, R"("})");
  for (const auto& part : content_fields(kind)) {
    Yaml content = body.any_case(part);
    if (kind == "NodeProfile")
      std::erase_if(content.items,
                    [](const Yaml& field) { return is_among(lower(field.key), {"rollout", "deletionpolicy"}); });
    json += cat(", \"", part, "\": ", canonical_json(content));
  }
  return json + '}';
}

Result<std::vector<Document>> read_documents(const std::vector<Source>& sources, Problems& warnings) {
  std::vector<Document> documents;
  for (const auto& source : sources) {
    for (auto& body : TRY(parse_yaml(source.text, source.name))) {
      TRY(add_document(std::move(body), source.name, documents, warnings));
    }
  }
  return documents;
}

}  // namespace nodesmith
