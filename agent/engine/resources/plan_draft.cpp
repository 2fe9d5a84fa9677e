#include "agent/engine/resources/plan_draft.h"

#include <algorithm>

namespace nodesmith {

void PlanDraft::put(const std::string& path, FileState state, const Touch& touch) {
  files.put(path, std::move(state));
  Touch& all = touched[path];
  for (const auto& owner : touch.owners) add_once(all.owners, owner);
  all.effects.add(touch.effects);
  all.free_form = all.free_form || touch.free_form;
}

void PlanDraft::leave_changed(const std::string& path, const std::string& change, const Strings& owners,
                              std::string hint) {
  drift_left.push_back({Reason::Drift, path, change});
  add_problems(warnings,
               {{Reason::LeftInPlace, path,
                 cat(change, " since ", join(owners, " and "), " wrote it, so it stays as it is"), std::move(hint)}});
}

Strings PlanDraft::staying(Strings owners) const {
  std::erase_if(owners, [&](const std::string& owner) { return is_among(owner, leaving); });
  return owners;
}

Result<FileState> PlanDraft::writable(const std::string& path) const {
  FileState state = TRY(files.entry(path, NodeFiles::Bytes::Read));
  if (state.kind != FileState::Kind::Folder && state.kind != FileState::Kind::Special) return state;
  return fail(Reason::NodeFileInvalid, path,
              state.kind == FileState::Kind::Folder ? "it is a folder" : "it is not a regular file");
}

void add_owner(Strings& owners, const std::string& owner) {
  add_once(owners, owner);
  std::ranges::sort(owners);
}

Failure conflict(const std::string& place, const std::string& claimant, const Strings& holders) {
  if (holders == Strings{claimant})
    return fail(Reason::OwnerConflict, place, cat(claimant, " declares it twice, in different ways"));
  Strings all = holders;
  all.push_back(claimant);
  return Failure(Problem{
      Reason::OwnerConflict, place, cat(claimant, " and ", join(holders, " and "), " want different things here"),
      cat("make them agree, give the old one an empty spec, or run nodesmith remove ", join(holders, " ")), all});
}

}  // namespace nodesmith
