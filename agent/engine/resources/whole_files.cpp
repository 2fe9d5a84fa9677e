// Files and links that are ours whole: claiming them, giving them up, and noticing that they have changed.
#include <set>

#include "agent/engine/resources/kinds.h"
#include "base/digest.h"

namespace nodesmith {
namespace {

/// How `state` differs from what a record wants; empty if it does not.
std::string file_difference(const WholeFile& wanted, const FileState& state) {
  if (wanted.absent) return state.exists() ? "it has been put back" : "";
  if (!state.exists()) return "it has been deleted";
  if (state.kind != (wanted.is_link ? FileState::Kind::Link : FileState::Kind::File)) return "it has been replaced";
  if (sha256(state.content) != wanted.content) return "its content has been changed";
  if (wanted.mode.value_or(state.mode) != state.mode) return cat("its mode has been changed to ", octal(state.mode));
  if (wanted.uid.value_or(state.uid) != state.uid || wanted.gid.value_or(state.gid) != state.gid)
    return "its owner has been changed";
  return "";
}

/// `content` with the mode and owner that the file has now, apart from those that are our doing.
FileState with_attributes_of_node(std::string content, const FileRecord& record, const FileState& present) {
  FileState original =
      record.original.is_file() ? record.original : FileState{.mode = 0644, .uid = geteuid(), .gid = getegid()};
  const FileState& current = present.is_file() ? present : original;
  const WholeFile& ours = record.wanted;
  return {FileState::Kind::File, std::move(content), (ours.mode == current.mode ? original : current).mode,
          (ours.uid == current.uid ? original : current).uid, (ours.gid == current.gid ? original : current).gid};
}

/// The ledger is about to forget the original, and has its only copy.
Result<std::string> set_original_aside(PlanDraft& draft, const std::string& path, const FileRecord& record) {
  const std::string folder = record.wanted.effects.stage_in_parent ? folder_of(folder_of(path)) : folder_of(path);
  std::string aside = path_under(folder, cat('.', name_of(path), ".original"));
  while (TRY(draft.files.entry(aside, NodeFiles::Bytes::Skip)).exists()) aside += '~';
  draft.put(aside, record.original, {record.owners, {}, record.wanted.free_form});
  return "what was there before nodesmith goes to " + aside;
}

Status restore_whole_file(PlanDraft& draft, const std::string& path, const FileRecord& record) {
  const FileState present = TRY(draft.files.entry(path, NodeFiles::Bytes::Read));
  // A mode or an owner that someone has changed does not make the content theirs.
  const WholeFile content{
      .content = record.wanted.content, .is_link = record.wanted.is_link, .absent = record.wanted.absent};
  if (const std::string changed = file_difference(content, present); !changed.empty()) {
    if (present.kind == record.original.kind && present.content == record.original.content) return {};
    const std::string hint =
        present.exists() && record.original.exists() ? TRY(set_original_aside(draft, path, record)) : "";
    draft.leave_changed(path, changed, record.owners, hint);
    return {};
  }
  draft.put(
      path,
      record.original.is_file() ? with_attributes_of_node(record.original.content, record, present) : record.original,
      {record.owners, record.wanted.effects, record.wanted.free_form});
  return {};
}

bool agree(const WholeFile& a, const WholeFile& b) {
  return std::tie(a.content, a.is_link, a.mode, a.uid, a.gid, a.absent) ==
         std::tie(b.content, b.is_link, b.mode, b.uid, b.gid, b.absent);
}

Status claim_file(PlanDraft& draft, const std::string& owner, const WholeFile& file) {
  if (const auto shared = draft.ledger.shared.find(file.path); shared != draft.ledger.shared.end()) {
    for (const auto& key : shared->second.keys) {
      if (!key.owners.empty()) return conflict(file.path, owner, key.owners);
    }
  }
  const FileState present = TRY(draft.writable(file.path));
  // The ledger keeps the original, and must stay small enough to be read again.
  constexpr std::size_t most_bytes = 16U << 20U;
  if (present.content.size() > most_bytes && !draft.ledger.files.contains(file.path)) {
    return fail(Reason::NodeFileInvalid, file.path, cat("it is larger than ", size_text(most_bytes)),
                "move it away, or replace it with an artifact");
  }
  FileRecord& record = draft.ledger.files.try_emplace(file.path, FileRecord{.original = present}).first->second;
  WholeFile wanted = file;
  wanted.content = sha256(file.content);
  if (!record.owners.empty() && !agree(record.wanted, wanted)) return conflict(file.path, owner, record.owners);

  FileState state = with_attributes_of_node(file.content, record, present);
  state = {state.kind, file.content, file.mode.value_or(state.mode), file.uid.value_or(state.uid),
           file.gid.value_or(state.gid)};
  if (file.is_link) state = FileState::link(file.content);
  if (file.absent) state = {};
  // Whoever changes the file, each of its owners gets its restarts.
  if (!record.owners.empty()) {
    wanted.effects = record.wanted.effects;
    wanted.effects.add(file.effects);
  }
  if (state != present || draft.touched.contains(file.path))
    draft.put(file.path, std::move(state), {{owner}, wanted.effects, file.free_form});
  record.wanted = std::move(wanted);
  add_owner(record.owners, owner);
  return {};
}

Status revert_files(const PlanDraft& draft, Overlay& baseline) {
  for (const auto& [path, record] : draft.ledger.files) {
    if (draft.staying(record.owners).empty()) baseline.put(path, record.original);
  }
  return {};
}

Status withdraw_files(PlanDraft& draft) {
  std::set<std::string> declared;
  for (const auto& resources : draft.wanted) {
    for (const auto& file : resources.files) declared.insert(file.path);
  }
  for (const auto& [path, record] : draft.release(draft.ledger.files, declared))
    TRY(restore_whole_file(draft, path, record));
  return {};
}

Status plan_files(PlanDraft& draft) {
  for (const auto& resources : draft.wanted) {
    for (const auto& file : resources.files) TRY(claim_file(draft, resources.owner, file));
  }
  return {};
}

Result<std::vector<Drift>> drifted_files(const Ledger& ledger, const NodeFiles& node) {
  std::vector<Drift> drifts;
  for (const auto& [path, record] : ledger.files) {
    std::string changed = file_difference(record.wanted, TRY(node.entry(path, NodeFiles::Bytes::Read)));
    if (!changed.empty()) drifts.push_back({{Reason::Drift, path, std::move(changed)}, record.owners});
  }
  return drifts;
}

}  // namespace

extern const ResourceKind whole_file_kind{.round = ResourceKind::Round::Files,
                                          .plan = plan_files,
                                          .held_by = places_in<&Ledger::files>,
                                          .revert = revert_files,
                                          .withdraw = withdraw_files,
                                          .drift = drifted_files};

}  // namespace nodesmith
