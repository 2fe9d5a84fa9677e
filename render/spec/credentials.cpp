#include "render/spec/credentials.h"

#include "base/digest.h"
#include "render/spec/document.h"
#include "render/spec/kinds.h"

namespace nodesmith {
namespace {

std::string encoded_pair(const std::string& auth) {
  return contains(from_base64(auth).value_or(""), ":") ? "" : "expected USER:PASSWORD in base64";
}

Result<std::string> secret_value(const Document& secret, const std::string& key) {
  const Yaml& plain = secret.body.any_case("stringData")[key];
  const Yaml& encoded = secret.body.any_case("data")[key];
  auto value = plain.is_null() ? from_base64(encoded.text) : plain.text;
  if (!value || !is_utf8(*value)) {
    return fail(Reason::InvalidValue, cat(secret.source, ':', encoded.line, ": ", secret.title(), ": data.", key),
                "expected text in base64");
  }
  // `echo password | base64` adds a newline that no registry expects.
  return value->erase(value->find_last_not_of("\r\n") + 1);
}

bool same_registry(const std::string& a, const std::string& b) {
  const Strings docker_hub = {"docker.io", "index.docker.io", "registry-1.docker.io"};
  return a == b || (is_among(a, docker_hub) && is_among(b, docker_hub));
}

/// Fills in what the document left out.
Status read_secret(Credentials& into, const Document& secret, const std::string& host) {
  // Like a document, and not as strict JSON: a stored revision whose Secret was typed by hand must stay readable.
  const auto pull_secret =
      TRY(parse_first_yaml(TRY(secret_value(secret, ".dockerconfigjson")), secret.title() + ": .dockerconfigjson"));
  const Yaml* login = nullptr;
  for (const auto& entry : pull_secret["auths"].items) {
    if (same_registry(authority_of(entry.key), host)) login = &entry;
  }
  for (const auto& [key, value] : {std::pair{"auth", &into.auth},
                                   {"username", &into.username},
                                   {"password", &into.password},
                                   {"identityToken", &into.identity_token},
                                   {"registryToken", &into.registry_token}}) {
    if (value->empty()) *value = login != nullptr ? login->any_case(key).text : TRY(secret_value(secret, key));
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
  return read_secret(credentials, *TRY((*cursor.lookup)("Secret", *wanted)), host);
}

}  // namespace

Codec<Credentials> credentials_codec() {
  const auto line = text(Destination::Line);
  return object<Credentials>({
      field("auth", &Credentials::auth, text(Destination::Line, encoded_pair), "`USER:PASSWORD` in base64."),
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

Status authorise(MirrorSpec& mirror, Credentials credentials, const Cursor& cursor) {
  TRY(read_referenced_secret(credentials, cursor, authority_of(mirror.host.url)));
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
