#include "render/features/trust_store.h"

namespace nodesmith {

std::optional<TrustStore> find_trust_store(const NodeFiles& node) {
  const Strings red_hat = {"update-ca-trust", "extract"};
  const Strings plain = {"update-ca-certificates"};
  const Strings afresh = {"update-ca-certificates", "--fresh"};
  const std::string bundle = "/etc/ssl/certs/ca-certificates.crt";
  if (node.exists("/etc/pki/ca-trust"))
    return TrustStore{"/etc/pki/ca-trust/source/anchors", ".crt", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
                      red_hat, red_hat};
  // SUSE's, and Flatcar's.
  if (node.exists("/etc/pki/trust"))
    return TrustStore{"/etc/pki/trust/anchors", ".pem", "/var/lib/ca-certificates/ca-bundle.pem", plain, afresh};
  if (node.exists("/usr/share/flatcar")) return TrustStore{"/etc/ssl/certs", ".pem", bundle, plain, plain};
  if (node.exists(bundle) || node.exists("/etc/ca-certificates.conf"))
    return TrustStore{"/usr/local/share/ca-certificates", ".crt", bundle, plain, afresh};
  return std::nullopt;
}

Status declare_certificates(const Spec& spec, const RenderContext& context) {
  if (spec.host.ca_certificates.empty()) return {};
  const auto store = find_trust_store(context.node);
  if (!store) {
    context.resources.missing_prerequisites.push_back({Reason::TrustStoreFailed, "caCertificates",
                                                       "the node has no trust store of a known kind",
                                                       "add ca-certificates to packages"});
    return {};
  }
  for (const auto& [name, pem] : spec.host.ca_certificates) {
    TRY(context.declare({.path = path_under(store->anchors, cat(TrustStore::own_prefix, name, store->suffix)),
                         .content = pem,
                         .effects = {.stage_in_parent = true},
                         .mode = 0644}));
  }
  return {};
}

}  // namespace nodesmith
