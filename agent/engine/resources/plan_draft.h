// A plan while it is worked out: the node and the ledger as they will be. Each kind of resource has its own file.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "agent/engine/state/ledger.h"
#include "render/features/resources.h"
#include "render/node/overlay.h"

namespace nodesmith {

struct PlanDraft {
  /// Who changed a path, and what must follow if its content ends up different.
  struct Touch {
    Strings owners;
    Effects effects;
    bool free_form = false;
  };

  Overlay node;
  Ledger ledger;
  Strings leaving;  ///< The owners that give up all that they hold, and may then declare it again.
  std::map<std::string, Touch> touched;
  std::map<std::string, std::map<std::string, std::string>> drop_ins;  ///< Of each install, as first claimed.
  Problems warnings;
  Problems drift_left;             ///< What `leave_changed` has spoken of.
  Problems missing_prerequisites;  ///< As those of `Resources`.

  void put(const std::string& path, FileState state, const Touch& touch);
  /// Warns that what `owners` give up at `path` stays, because of someone else's `change` to it.
  void leave_changed(const std::string& path, const std::string& change, const Strings& owners, std::string hint = {});
  /// `owners` without those that leave.
  [[nodiscard]] Strings staying(Strings owners) const;
  /// What stands at a path that we are to write: a file, a link or nothing.
  Result<FileState> writable(const std::string& path) const;

  /// Takes the owners that leave off each record. Those that nobody holds or declares then are taken out, and are
  /// returned with the owners that they had.
  template <class Record>
  std::map<std::string, Record> release(std::map<std::string, Record>& records,
                                        const std::set<std::string>& declared) const {
    std::map<std::string, Record> gone;
    for (auto& [name, record] : records) {
      Strings owners = staying(record.owners);
      if (owners.empty() && !declared.contains(name)) gone.emplace(name, record);
      record.owners = std::move(owners);
    }
    for (const auto& [name, record] : gone) records.erase(name);
    return gone;
  }
};

/// Keeps them sorted.
void add_owner(Strings& owners, const std::string& owner);

Failure conflict(const std::string& place, const std::string& claimant, const Strings& holders);

/// A place that no longer is as the ledger says.
struct Drift {
  Problem problem;
  Strings owners;
  std::string unreadable_at;  ///< The line at which its file no longer parses, which stops a plan too.
};

// Whole files. All `withdraw`s come before any `claim`, since a path may pass from one kind to the other.
void revert_files(const PlanDraft& draft, Overlay& baseline);
Status withdraw_files(PlanDraft& draft, const std::vector<Resources>& wanted);
Status claim_files(PlanDraft& draft, const Resources& wanted);
Result<std::vector<Drift>> drifted_files(const Ledger& ledger, const NodeFiles& node);

// Keys in shared files.
Status revert_keys(const PlanDraft& draft, Overlay& baseline);
Status withdraw_keys(PlanDraft& draft, const std::vector<Resources>& wanted);
Status claim_keys(PlanDraft& draft, const Resources& wanted);
/// Makes a file private while it holds a secret key of ours, and no longer.
Status settle_key_privacy(PlanDraft& draft);
Result<std::vector<Drift>> drifted_keys(const Ledger& ledger, const NodeFiles& node);

/// Of both kinds. It runs nothing, and needs no documents.
Result<std::vector<Drift>> find_drift(const Ledger& ledger, const NodeFiles& node);

}  // namespace nodesmith
