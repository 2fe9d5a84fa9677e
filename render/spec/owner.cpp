#include "render/spec/owner.h"

#include <algorithm>

#include "base/digest.h"
#include "render/spec/config_map.h"
#include "render/spec/kinds.h"

namespace nodesmith {
namespace {

using FindSecret = std::function<const Document*(const std::string&, const std::string&)>;
constexpr std::size_t revision_digits = 12;

const Document* find_document(const std::vector<Document>& documents, std::string_view kind,
                              std::string_view name_space, std::string_view name) {
  const auto found = std::ranges::find_if(documents, [&](const Document& document) {
    return document.kind == kind && document.name_space == name_space && document.name == name;
  });
  return found == documents.end() ? nullptr : &*found;
}

template <class T>
Result<T> read_spec(const Codec<T>& codec, const Document& document, Substitution& substitution,
                    const FindSecret& find_secret = {}) {
  const Cursor top{&document.body, &document, "", &substitution, &find_secret};
  const Yaml& spec = document.body.any_case("spec");
  if (spec.line == 0) return fail(Reason::MissingField, top.place(), "the field \"spec\" is required");
  return codec.read(top.at(spec));
}

Result<const Document*> find_referenced(const std::vector<Document>& documents, std::string_view kind,
                                        const Reference& reference) {
  const std::string name_space = reference.name_space.empty() ? cat(default_namespace) : reference.name_space;
  if (const Document* found = find_document(documents, kind, name_space, reference.name)) return found;
  Strings known;
  for (const auto& document : documents) {
    if (document.kind == kind) known.push_back(cat(document.name_space, '/', document.name));
  }
  return fail(Reason::ReferenceNotFound, reference.place,
              cat("the ", kind, ' ', name_space, '/', reference.name, " is not in the input"),
              known.empty() ? "add it to the documents" : "the input has " + join(known, ", "));
}

Status add_referenced(Owner& owner, const std::vector<Document>& documents, std::string_view kind,
                      const std::optional<Reference>& reference) {
  if (!reference) return {};
  const Document* found = TRY(find_referenced(documents, kind, *reference));
  if (is_among(found->owner_name(), owner.supersedes)) return {};
  owner.documents.push_back(*found);
  owner.supersedes.push_back(found->owner_name());
  return {};
}

/// Gathers all of an owner's scripts in `spec.host`, each with its text.
Status gather_scripts(const Owner& owner, Spec& spec) {
  std::vector<ScriptSpec> all;
  if (owner.documents.front().kind == "ConfigMap") all = TRY(scripts_in(owner.documents.front(), {}));
  for (const auto& script : spec.host.scripts) {
    const auto each =
        script.config_map
            ? TRY(scripts_in(*TRY(find_referenced(owner.documents, "ConfigMap", *script.config_map)), script))
            : std::vector{script};
    all.insert(all.end(), each.begin(), each.end());
  }
  if (const auto script = spec.containerd ? spec.containerd->script : std::nullopt;
      script && !cat(script->content, script->path).empty())
    all.push_back(*script);
  if (spec.kubelet) all.insert(all.end(), spec.kubelet->commands.begin(), spec.kubelet->commands.end());
  for (auto script = all.begin(); script != all.end(); ++script) {
    if (std::ranges::find(all.begin(), script, script->name, &ScriptSpec::name) == script) continue;
    return fail(Reason::DuplicateField, script->place, cat("another script is named ", script->name, " too"));
  }
  spec.host.scripts = std::move(all);
  return {};
}

Result<Spec> read_specs(const Owner& owner, Substitution& substitution, const FindSecret& find_secret) {
  Spec spec{owner.name};
  for (const auto& document : owner.documents) {
    if (document.kind == "NodeProfile") spec.host = TRY(read_spec(node_profile_codec(), document, substitution)).host;
    if (document.kind == "KubeletConfig") spec.kubelet = TRY(read_spec(kubelet_config_codec(), document, substitution));
    if (document.kind == "ContainerdConfig") {
      spec.containerd = TRY(read_spec(containerd_config_codec(), document, substitution, find_secret));
    }
  }
  TRY(gather_scripts(owner, spec));
  return spec;
}

Result<Owner> owner_from(const Document& head, const std::vector<Document>& documents) {
  Owner owner{.name = head.owner_name(), .documents = {head}};
  Substitution substitution;
  if (head.kind == "NodeProfile") {
    owner.profile = TRY(read_spec(node_profile_codec(), head, substitution));
    TRY(add_referenced(owner, documents, "KubeletConfig", owner.profile.kubelet_config));
    TRY(add_referenced(owner, documents, "ContainerdConfig", owner.profile.containerd_config));
    for (const auto& script : owner.profile.host.scripts)
      TRY(add_referenced(owner, documents, "ConfigMap", script.config_map));
  }
  std::map<std::string, const Document*> secrets;
  TRY(read_specs(owner, substitution, [&](const std::string& name_space, const std::string& name) {
    const Document* secret = find_document(documents, "Secret", name_space, name);
    if (secret != nullptr) secrets[secret->title()] = secret;
    return secret;
  }));
  for (const auto& [title, secret] : secrets) owner.documents.push_back(*secret);

  for (const auto& document : owner.documents) owner.essence += cat("---\n", document.essence(), '\n');
  owner.revision = sha256(owner.essence).substr(0, revision_digits);
  owner.commands = substitution.commands();
  return owner;
}

}  // namespace

Result<Input> read_input(const std::vector<Source>& sources) {
  Input input;
  const auto documents = TRY(read_documents(sources, input.warnings));
  Strings referenced;
  for (const auto& document : documents) {
    if (document.kind != "NodeProfile") continue;
    input.owners.push_back(TRY(owner_from(document, documents)));
    referenced.insert(referenced.end(), input.owners.back().supersedes.begin(), input.owners.back().supersedes.end());
  }
  for (const auto& document : documents) {
    if (document.kind == "NodeProfile" || document.kind == "Secret" || is_among(document.owner_name(), referenced))
      continue;
    if (document.kind == "ConfigMap" && !has_scripts(document)) {
      input.warnings.push_back({Reason::UnknownKind, cat(document.source, ':', document.body.line),
                                cat("skipped the ", document.title(), ", which has no key that ends in .sh")});
      continue;
    }
    input.owners.push_back(TRY(owner_from(document, documents)));
  }
  if (input.owners.empty()) {
    return fail(Reason::NoDocuments, "", "the input has no NodeProfile, KubeletConfig, ContainerdConfig or script",
                input.warnings.empty() ? "" : input.warnings.front().text());
  }
  std::ranges::sort(input.owners, {}, &Owner::name);
  return input;
}

Result<Resolved> resolve(const Owner& owner, Outcomes outcomes, const Outcomes& committed, OnFailure on_failure) {
  Problems kept;
  while (true) {
    Substitution substitution(&outcomes, on_failure);
    auto spec = read_specs(owner, substitution, [&](const std::string& name_space, const std::string& name) {
      return find_document(owner.documents, "Secret", name_space, name);
    });
    const std::size_t kept_before = kept.size();
    for (const auto& command : substitution.suspects()) {
      const auto earlier = committed.find(command);
      if (earlier == committed.end() || !earlier->second.succeeded || earlier->second == outcomes[command]) continue;
      kept.push_back({Reason::ExpressionUnusable, owner.name,
                      cat("the expression `", command, "` no longer gives a usable value"),
                      "the committed value stays"});
      outcomes[command] = earlier->second;
    }
    if (kept.size() > kept_before) continue;
    kept.insert(kept.end(), substitution.warnings.begin(), substitution.warnings.end());
    return Resolved{TRY(std::move(spec)), std::move(outcomes), std::move(kept)};
  }
}

}  // namespace nodesmith
