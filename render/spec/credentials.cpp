#include "render/spec/credentials.h"

#include "base/digest.h"
#include "render/spec/document.h"
#include "render/spec/kinds.h"
#include "render/spec/referenced_data.h"

namespace nodesmith {
namespace {

/// BKE takes a whole header. Empty if it has another scheme, or none.
std::string after_scheme(const std::string& auth, std::string_view scheme) {
  return lower(auth).starts_with(cat(scheme, ' ')) ? cat(trim(std::string_view(auth).substr(scheme.size()))) : "";
}

std::string encoded_pair(const std::string& auth) {
  const std::string basic = after_scheme(auth, "basic");
  const bool is_pair = contains(from_base64(basic.empty() ? auth : basic).value_or(""), ":");
  return is_pair || !after_scheme(auth, "bearer").empty() ? "" : "expected USER:PASSWORD in base64";
}

Result<std::string> secret_value(const Document& secret, const std::string& key) {
  auto [place, value] = TRY(data_of(secret, key))[key];
  if (!is_utf8(value)) return fail(Reason::InvalidValue, place, "expected text in base64");
  // `echo password | base64` adds a newline that no registry expects.
  return value.erase(value.find_last_not_of("\r\n") + 1);
}

bool same_registry(const std::string& a, const std::string& b) {
  const Strings docker_hub = {"docker.io", "index.docker.io", "registry-1.docker.io"};
  return a == b || (is_among(a, docker_hub) && is_among(b, docker_hub));
}

constexpr const char* pull_secret_key = ".dockerconfigjson";

/// Like a document, and not as strict JSON: a stored revision whose Secret was typed by hand must stay readable.
Result<Yaml> pull_secret_in(const Document& secret) {
  return parse_first_yaml(TRY(secret_value(secret, pull_secret_key)), cat(secret.title(), ": ", pull_secret_key));
}

/// Fills in what the document left out.
Status read_secret(Credentials& into, const Document& secret, const std::string& host, Strings& used) {
  const auto pull_secret = TRY(pull_secret_in(secret));
  const Yaml* login = nullptr;
  for (const auto& entry : pull_secret["auths"].items) {
    if (same_registry(authority_of(entry.key), host)) login = &entry;
  }
  if (login != nullptr) used.insert(used.end(), {pull_secret_key, cat(pull_secret_key, '/', login->key)});
  for (const auto& [key, value] : {std::pair{"auth", &into.auth},
                                   {"username", &into.username},
                                   {"password", &into.password},
                                   {"identityToken", &into.identity_token},
                                   {"registryToken", &into.registry_token}}) {
    if (!value->empty()) continue;
    if (login == nullptr) add_once(used, key);
    *value = login != nullptr ? login->any_case(key).text : TRY(secret_value(secret, key));
  }
  if (cat(into.auth, into.password, into.identity_token, into.registry_token).empty()) {
    return fail(Reason::InvalidValue, into.place, cat(secret.title(), " has no credentials for ", host),
                "it needs username and password, auth, identityToken, registryToken, or a .dockerconfigjson");
  }
  if (!into.auth.empty() && !encoded_pair(into.auth).empty()) {
    return fail(Reason::InvalidValue, into.place,
                cat("the \"auth\" of ", secret.title(), " is not USER:PASSWORD in base64"));
  }
  return {};
}

Status read_referenced_secret(Credentials& credentials, const Cursor& cursor, const std::string& host) {
  auto wanted = credentials.secret;
  if (!wanted) return {};
  if (wanted->name_space.empty()) wanted->name_space = cursor.document->name_space;
  const Document& secret = *TRY((*cursor.lookup)("Secret", *wanted));
  return read_secret(credentials, secret, host, cursor.substitution->used_of_secrets[secret.title()]);
}

}  // namespace

Codec<Credentials> credentials_codec() {
  const auto line = text(Destination::Line);
  return object<Credentials>({
      field("auth", &Credentials::auth, text(Destination::Line, encoded_pair),
            "`USER:PASSWORD` in base64, or a whole header: `Basic …` or `Bearer …`."),
      field("username", &Credentials::username, line, "Used if there is no `auth`."),
      field("password", &Credentials::password, line, "Goes with `username`."),
      field("identityToken", &Credentials::identity_token, line,
            "An OAuth refresh token. Used if none of the above is."),
      field("registryToken", &Credentials::registry_token, line, "A bearer token. Used last."),
      field("secretRef", &Credentials::secret, reference_codec("the ContainerdConfig's"),
            "A Secret with keys named like the fields above, or with a `.dockerconfigjson`."),
      field("via", &Credentials::via, choice<Credentials::Via>({"Header", "Config"}),
            "`Header` needs no restart. `Config` goes in config.toml and works with a token service. Default `Header`, "
            "but `Config` for an identity token."),
  });
}

void use_whole_key(Strings& used, const std::string& key) { used.insert(used.end(), {key, key + "/*"}); }

Result<Document> used_part_of(Document secret, const Strings& used) {
  const bool by_login = is_among(pull_secret_key, used) && !is_among(cat(pull_secret_key, "/*"), used);
  Yaml logins = by_login ? TRY(pull_secret_in(secret))["auths"] : Yaml();
  const bool has_others = std::erase_if(logins.items, [&](const Yaml& one) {
                            return !is_among(cat(pull_secret_key, '/', one.key), used);
                          }) > 0;
  for (auto& part : secret.body.items) {
    std::erase_if(part.items, [&](const Yaml& member) { return !is_among(member.key, used); });
    for (auto& member : part.items) {
      if (member.key != pull_secret_key || !has_others) continue;
      member.text = cat(R"({"auths": )", canonical_json(logins), '}');
      if (lower(part.key) == "data") member.text = base64(member.text);
    }
  }
  return secret;
}

Status authorise(MirrorSpec& mirror, Credentials credentials, const Cursor& cursor) {
  TRY(read_referenced_secret(credentials, cursor, authority_of(mirror.host.url)));
  if (const std::string basic = after_scheme(credentials.auth, "basic"); !basic.empty()) credentials.auth = basic;
  if (const std::string bearer = after_scheme(credentials.auth, "bearer"); !bearer.empty())
    credentials = {.place = credentials.place, .registry_token = bearer, .via = credentials.via};
  const auto invalid = [&](std::string message) {
    return fail(Reason::InvalidValue, credentials.place, std::move(message));
  };
  if (credentials.auth.empty() && credentials.username.empty() != credentials.password.empty()) {
    return invalid("username and password go together");
  }

  const std::string pair = !credentials.auth.empty() ? from_base64(credentials.auth).value_or(credentials.auth)
                                                     : cat(credentials.username, ':', credentials.password);
  const bool basic = pair != ":";
  const bool refresh = !basic && !credentials.identity_token.empty();
  const std::string& token = refresh ? credentials.identity_token : credentials.registry_token;
  if (!basic && token.empty()) return {};
  if (!basic && has_control_character(token)) return invalid("the token holds a control character");

  if (credentials.via.value_or(refresh ? Credentials::Via::Config : Credentials::Via::Header) ==
      Credentials::Via::Config) {
    if (!basic && !refresh) return invalid("containerd takes a registryToken only as a header: drop \"via\"");
    mirror.config_auth[basic ? "auth" : "identitytoken"] = basic ? base64(pair) : token;
    return {};
  }
  for (const auto& [name, values] : mirror.host.headers) {
    if (lower(name) == "authorization") return invalid("the host also has an Authorization header");
  }
  mirror.host.headers["Authorization"] = {basic ? "Basic " + base64(pair) : "Bearer " + token};
  return {};
}

}  // namespace nodesmith
