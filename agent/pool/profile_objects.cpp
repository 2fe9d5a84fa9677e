#include "agent/pool/profile_objects.h"

#include <algorithm>

#include "agent/pool/names.h"
#include "agent/pool/records.h"
#include "render/formats/yaml_splice.h"
#include "render/owners/owner.h"

namespace nodesmith {
namespace {

/// Of only the fields that pace the pool. The others may be a megabyte, and each pass asks.
Result<ProfileSpec> pacing_in(const Json& profile) {
  const Json& spec = at(profile, {"spec"});
  Json part = {{"apiVersion", names::api_version},
               {"kind", "NodeProfile"},
               {"metadata", {{"name", at(profile, {"metadata", "name"})}}},
               {"spec", Json::object()}};
  for (const auto& [name, value] : spec.items()) {
    if (is_among(lower(name), {"nodeselector", "rollout", "deletionpolicy"})) part["spec"][name] = value;
  }
  return read_pacing(TRY(document_from(part)));
}

WallTime time_at(const Json& json, JsonPath path) { return parse_utc(text_at(json, path)).value_or(WallTime()); }

RolloutMemory memory_in(const Json& status) {
  const Json& trial = at(status, {"trial"});
  RolloutMemory memory{.revision = text_at(status, {"revision"}),
                       .since = time_at(trial, {"since"}),
                       .complete = flag_at(trial, {"complete"}),
                       .soaking = flag_at(trial, {"soaking"}),
                       .soaked = flag_at(status, {"soaked"})};
  if (const Json& halt = at(status, {"halted"}); halt.is_object()) memory.halt = halt_from(halt);
  for (const auto& [node, since] : texts_at(status, {"canaries"}))
    memory.canaries[node] = parse_utc(since).value_or(WallTime());
  for (const auto& node : items_at(trial, {"smoked"})) memory.smoked.push_back(text_at(node, {}));
  return memory;
}

/// Release 0.1 noted only that a revision was rolled out, or that the present one had soaked.
std::vector<PoolRevision> history_in(const Json& status) {
  std::vector<PoolRevision> history;
  for (const auto& entry : items_at(status, {"revisions"})) {
    const bool has_soaked = at(entry, {"revision"}) == at(status, {"revision"}) && flag_at(status, {"soaked"});
    history.push_back(
        {.revision = text_at(entry, {"revision"}),
         .created = time_at(entry, {"created"}),
         .mode = mode_named(text_at(entry, {"mode"})),
         .proven = flag_at(entry, {"proven"}) || flag_at(entry, {"rolledOut"}) || has_soaked,
         .halted = flag_at(entry, {"halted"}),
         .rolled_out = flag_at(entry, {"rolledOut"}),
         .failure = text_at(entry, {"failure"}),
         .authorship = {time_at(entry, {"edited"}), text_at(entry, {"manager"}), text_at(entry, {"cause"})}});
  }
  return history;
}

}  // namespace

Result<Document> document_from(const Json& object) {
  Json plain = {
      {"metadata", {{"name", at(object, {"metadata", "name"})}, {"namespace", at(object, {"metadata", "namespace"})}}}};
  for (const char* part : {"apiVersion", "kind", "spec", "data", "binaryData", "stringData"}) {
    if (object.contains(part)) plain[part] = object[part];
  }
  Problems skipped;
  auto documents = TRY(read_documents({{"", json_text(plain)}}, skipped)).all;
  if (documents.empty()) return Failure(skipped.front());
  return std::move(documents.front());
}

Json as_applied(const Document& document) {
  Json object = json_from(document.essence());
  object.erase("data");
  for (const char* part : {"spec", "data", "binaryData", "stringData"}) {
    if (!document.body.any_case(part).is_null()) object[part] = json_from(typed_json(document.body.any_case(part)));
  }
  return object;
}

Pool pool_from(const Json& profile) {
  const Json& status = at(profile, {"status"});
  Pool pool{.name = text_at(profile, {"metadata", "name"}),
            .revision = text_at(status, {"revision"}),
            .selector = texts_at(status, {"nodeSelector"}),
            .mode = mode_named(text_at(status, {"mode"})),
            .deleted = !at(profile, {"metadata", "deletionTimestamp"}).is_null(),
            .retry = text_at(profile, {"metadata", "annotations", names::retry}),
            .gates = {text_at(status, {"gate"})},
            .memory = memory_in(status),
            .history = history_in(status)};
  const auto pacing = pacing_in(profile);
  pool.pacing_is_invalid = !pacing;
  pool.rollout = pacing ? pacing->rollout : RolloutSpec{.paused = true};
  pool.reverts = pacing ? pacing->deletion_policy == DeletionPolicy::Revert : has_finalizer(profile);
  if (const std::string repair = text_at(profile, {"metadata", "annotations", names::repair}); !repair.empty())
    pool.repair = split(repair, ' ');
  for (const auto& held : items_at(status, {"turns"})) {
    if (const auto turn = turn_from(text_at(held, {"turn"})))
      pool.held_turns[text_at(held, {"node"})] = {text_at(held, {"uid"}), *turn};
  }
  return pool;
}

Json stored_status(const Pool& pool) {
  const RolloutMemory& memory = pool.memory;
  Json status = {{"revision", pool.revision},
                 {"nodeSelector", pool.selector},
                 {"mode", name_of(pool.mode)},
                 {"soaked", memory.soaked},
                 {"revisions", Json::array()}};
  if (memory.halt) status["halted"] = halt_json(*memory.halt);
  for (const auto& [node, since] : memory.canaries) status["canaries"][node] = utc_text(since);
  if (!pool.revision.empty() && !pool.is_proven()) {
    status["trial"] = {{"since", utc_text(memory.since)},
                       {"complete", memory.complete},
                       {"soaking", memory.soaking},
                       {"smoked", memory.smoked}};
  }
  if (!pool.gates.closed.empty()) status["gate"] = pool.gates.closed;
  for (const auto& [node, held] : pool.held_turns)
    status["turns"].push_back({{"node", node}, {"uid", held.uid}, {"turn", turn_text(held.turn)}});
  for (const auto& entry : pool.history) {
    status["revisions"].push_back({{"revision", entry.revision},
                                   {"created", utc_text(entry.created)},
                                   {"mode", name_of(entry.mode)},
                                   {"proven", entry.proven},
                                   {"halted", entry.halted},
                                   {"rolledOut", entry.rolled_out}});
    const auto& [time, manager, cause] = entry.authorship;
    for (const auto& [name, text] : Labels{{"failure", entry.failure},
                                           {"edited", time == WallTime() ? "" : utc_text(time)},
                                           {"manager", manager},
                                           {"cause", cause}}) {
      if (!text.empty()) status["revisions"].back()[name] = text;
    }
  }
  return status;
}

bool has_finalizer(const Json& profile) {
  const auto& finalizers = items_at(profile, {"metadata", "finalizers"});
  return std::ranges::find(finalizers, names::finalizer) != finalizers.end();
}

Json finalizer_patch(const Json& profile, bool wanted) {
  Json::array_t finalizers = items_at(profile, {"metadata", "finalizers"});
  std::erase(finalizers, Json(names::finalizer));
  if (wanted) finalizers.emplace_back(names::finalizer);
  return {
      {"metadata", {{"finalizers", finalizers}, {"resourceVersion", at(profile, {"metadata", "resourceVersion"})}}}};
}

}  // namespace nodesmith
