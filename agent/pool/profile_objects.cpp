#include "agent/pool/profile_objects.h"

#include <algorithm>

#include "agent/pool/names.h"
#include "agent/pool/records.h"
#include "render/owners/owner.h"

namespace nodesmith {
namespace {

/// Of only the fields with these names, in lower case. The others may be a megabyte, and each pass asks.
Result<ProfileSpec> pacing_in(const Json& profile, const Strings& fields) {
  const Json& spec = at(profile, {"spec"});
  Json part = {{"apiVersion", names::api_version},
               {"kind", "NodeProfile"},
               {"metadata", {{"name", at(profile, {"metadata", "name"})}}},
               {"spec", Json::object()}};
  for (const auto& [name, value] : spec.items()) {
    if (is_among(lower(name), fields)) part["spec"][name] = value;
  }
  return read_pacing(TRY(document_from(part)));
}

}  // namespace

Result<Document> document_from(const Json& object) {
  Json plain = {
      {"metadata", {{"name", at(object, {"metadata", "name"})}, {"namespace", at(object, {"metadata", "namespace"})}}}};
  for (const char* part : {"apiVersion", "kind", "spec", "data", "binaryData"}) {
    if (object.contains(part)) plain[part] = object[part];
  }
  Problems skipped;
  auto documents = TRY(read_documents({{"", json_text(plain)}}, skipped));
  if (documents.empty()) return Failure(skipped.front());
  return std::move(documents.front());
}

Pool pool_from(const Json& profile) {
  const Json& status = at(profile, {"status"});
  Pool pool{.name = text_at(profile, {"metadata", "name"}),
            .revision = text_at(status, {"revision"}),
            .selector = texts_at(status, {"nodeSelector"}),
            .mode = text_at(status, {"mode"}) == "Plan" ? Mode::Plan : Mode::Apply,
            .deleted = !at(profile, {"metadata", "deletionTimestamp"}).is_null(),
            .retry = text_at(profile, {"metadata", "annotations", names::retry})};
  const auto pacing = pacing_in(profile, {"nodeselector", "rollout", "deletionpolicy"});
  pool.rollout = pacing ? pacing->rollout : RolloutSpec{.paused = true};
  pool.reverts = pacing ? pacing->deletion_policy == DeletionPolicy::Revert : has_finalizer(profile);

  pool.memory = {.revision = pool.revision, .soaked = flag_at(status, {"soaked"})};
  if (const Json& halt = at(status, {"halted"}); halt.is_object()) pool.memory.halt = halt_from(halt);
  for (const auto& [node, since] : texts_at(status, {"canaries"}))
    pool.memory.canaries[node] = parse_utc(since).value_or(WallTime());
  return pool;
}

Json stored_status(const Pool& pool) {
  Json status = {{"revision", pool.revision},
                 {"nodeSelector", pool.selector},
                 {"mode", name_of(pool.mode)},
                 {"soaked", pool.memory.soaked}};
  if (pool.memory.halt) status["halted"] = halt_json(*pool.memory.halt);
  for (const auto& [node, since] : pool.memory.canaries) status["canaries"][node] = utc_text(since);
  return status;
}

Result<Labels> selector_of(const Json& profile) { return TRY(pacing_in(profile, {"nodeselector"})).node_selector; }

bool has_finalizer(const Json& profile) {
  const auto& finalizers = items_at(profile, {"metadata", "finalizers"});
  return std::ranges::find(finalizers, names::finalizer) != finalizers.end();
}

}  // namespace nodesmith
