#include "agent/controller/workloads.h"

#include <algorithm>
#include <set>

#include "agent/pool/names.h"
#include "agent/pool/node_objects.h"
#include "base/digest.h"

namespace nodesmith {
namespace {

Json only_labels(const Json& secret) { return {{"labels", at(secret, {"metadata", "labels"})}}; }

/// Changes when anyone edits the spec.
Json only_edition(const Json& object) {
  return {{"edition", cat(text_at(object, {"metadata", "uid"}), ' ', number_at(object, {"metadata", "generation"}))}};
}

/// Nothing if this release cannot read it.
std::optional<std::vector<Advertisement>> advertisements_in(const Json& secret) {
  const auto input = read_input({{"", from_base64(text_at(secret, {"data", names::documents})).value_or("")}});
  if (!input || input->owners.size() != 1) return std::nullopt;
  return advertisements_of(input->owners.front().profile.runtimes);
}

}  // namespace

Workloads::Workloads(KubeClient client, WatchCaches& caches, const Installation& installation)
    : client_(std::move(client)),
      installation_(&installation),
      secrets_path_(cat("/api/v1/namespaces/", installation.name_space, "/secrets")),
      daemon_sets_path_(cat("/apis/apps/v1/namespaces/", installation.name_space, "/daemonsets")),
      secrets_(&caches.add({.path = secrets_path_ + names::agents_query, .metadata_only = true, .keep = only_labels})),
      daemon_sets_(
          &caches.add({.path = daemon_sets_path_ + names::agents_query, .metadata_only = true, .keep = only_edition})),
      pods_(&caches.add({.path = cat("/api/v1/namespaces/", installation.name_space, "/pods", names::agents_query),
                         .keep = slim_pod})) {}

std::optional<Problem> Workloads::trouble() const {
  for (const WatchCache* cache : {secrets_, daemon_sets_, pods_}) {
    if (auto problem = cache->trouble()) return problem;
  }
  return std::nullopt;
}

std::string Workloads::key_of(const std::string& name) const { return cat(installation_->name_space, '/', name); }

std::optional<Mode> Workloads::mode_of(const std::string& pool, const std::string& revision) const {
  const auto found = secrets_->objects().find(key_of(names::revision_secret(pool, revision)));
  if (found == secrets_->objects().end()) return std::nullopt;
  return text_at(found->second, {"labels", names::mode}) == "Plan" ? Mode::Plan : Mode::Apply;
}

/// A node may report any revision, and "b-DIGEST" in pool a would name a Secret of pool a-b.
bool Workloads::can_be_applied(const std::string& pool, const std::string& revision) const {
  if (mode_of(pool, revision) != Mode::Apply) return false;
  const Json& secret = secrets_->objects().at(key_of(names::revision_secret(pool, revision)));
  return text_at(secret, {"labels", names::profile}) == pool;
}

Status Workloads::read_advertisements(Fleet& fleet) {
  std::set<Revision> in_use;
  for (auto& [name, pool] : fleet.pools) {
    for (const auto& revision : pool.revisions_in_use(fleet.nodes)) {
      const Revision key(name, revision);
      in_use.insert(key);
      if (!advertisements_.contains(key) && can_be_applied(name, revision)) TRY(fetch_advertisements(key));
      if (advertisements_.contains(key) && advertisements_.at(key))
        pool.advertisements[revision] = *advertisements_.at(key);
    }
  }
  std::erase_if(advertisements_, [&](const auto& known) { return !in_use.contains(known.first); });
  return {};
}

/// A refusal is not remembered, so the next pass asks again.
Status Workloads::fetch_advertisements(const Revision& revision) {
  const auto secret = client_.get(cat(secrets_path_, '/', names::revision_secret(revision.first, revision.second)));
  if (secret) advertisements_[revision] = advertisements_in(*secret);
  return secret || secret.error().reason != Reason::ApiServerUnreachable ? Status() : Failure(secret.error());
}

Status Workloads::store_revision(const Json& profile, Json secret) {
  if (secrets_->objects().contains(key_of(text_at(secret, {"metadata", "name"})))) return {};
  set_owner(secret, profile);
  const auto created = client_.create(secrets_path_, secret);
  if (created) secrets_->offer(*created);
  return created || created.error().reason == Reason::ApiConflict ? Status() : Failure(created.error());
}

Status Workloads::settle_daemon_set(const Json& profile, Json wanted, bool needed) {
  const std::string name = text_at(wanted, {"metadata", "name"});
  const std::string path = cat(daemon_sets_path_, '/', name);
  const auto present = daemon_sets_->objects().find(key_of(name));
  const bool exists = present != daemon_sets_->objects().end();
  if (!needed) {
    applied_.erase(name);
    return exists ? client_.remove(path) : Status();
  }
  set_owner(wanted, profile);
  const std::string manifest = json_text(wanted);
  if (exists && applied_[name] == manifest + text_at(present->second, {"edition"})) return {};
  const Json result = TRY(client_.apply(path, wanted));
  daemon_sets_->offer(result);
  applied_[name] = manifest + text_at(only_edition(result), {"edition"});
  return {};
}

Status Workloads::prune(const Json& profile, const Pool& pool, const std::vector<PoolNode>& nodes) {
  std::set<std::string> needed = {pool.revision, text_at(profile, {"status", "latestRevision"})};
  for (const auto& entry : items_at(profile, {"status", "revisions"})) needed.insert(text_at(entry, {"revision"}));
  for (const auto& revision : pool.revisions_in_use(nodes)) needed.insert(revision);
  for (const auto& [name, pod] : pods_->objects()) {
    if (text_at(pod, {"profile"}) == pool.name) needed.insert(text_at(pod, {"revision"}));
  }
  for (const auto& [key, secret] : secrets_->objects()) {
    if (text_at(secret, {"labels", names::profile}) != pool.name ||
        needed.contains(text_at(secret, {"labels", names::revision})))
      continue;
    TRY(client_.remove(cat(secrets_path_, '/', text_at(secret, {"metadata", "name"}))));
  }
  return {};
}

Status Workloads::settle(const Json& profile, const Pool& pool, const std::vector<PoolNode>& nodes) {
  if (pool.revision.empty()) return {};
  const bool reverting =
      std::ranges::any_of(nodes, [&](const PoolNode& node) { return is_among(pool.name, node.reverting); });
  TRY(settle_daemon_set(profile, daemon_set(pool, *installation_), !pool.deleted));
  TRY(settle_daemon_set(profile, revert_daemon_set(pool, *installation_), reverting));
  return prune(profile, pool, nodes);
}

}  // namespace nodesmith
