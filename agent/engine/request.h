// What is asked of a node, and what came of it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/engine/ledger.h"
#include "base/clock.h"
#include "render/spec/owner.h"

namespace nodesmith {

struct Timing {
  Duration step = 2min;   ///< For each restart, and for each service to turn healthy.
  Duration settle = 10s;  ///< How long a restarted kubelet must then stay so.
  Duration lock = 10min;  ///< The wait for another change to end.
};

struct Request {
  Action action = Action::Apply;
  std::vector<Owner> owners;  ///< To apply.
  Strings names;              ///< To roll back or remove.
  bool all = false;           ///< Remove every owner, and then nodesmith's own files.
  bool force = false;
  /// The agent's way to apply: expressions keep their values, a revision that failed is held, and drift is left to the
  /// owner's policy.
  bool following = false;
  // Flags, which win over a profile's fields.
  std::optional<OnFailure> on_expression_failure;
  std::optional<DriftPolicy> drift;
  Timing timing;
};

struct FileChange {
  std::string path;
  FileState before;
  FileState after;
  Strings owners;
  bool free_form = false;

  /// "create", "update" or "delete"
  [[nodiscard]] std::string_view verb() const;
};

struct Plan {
  Action action = Action::Apply;
  /// The owners that it is about, with their revisions afterwards: empty for one that goes.
  std::map<std::string, std::string> owners;
  Strings changing;  ///< Those of them whose revision, expressions or scripts are new, or that go.
  std::vector<FileChange> files;
  Strings new_folders;
  Strings spent_folders;
  Effects effects;
  std::map<std::string, Strings> stale_state;  ///< By unit.
  std::vector<ScriptSpec> scripts;             ///< Those that have to run.
  std::vector<HealthCheck> new_checks;         ///< Those that have never passed on this node.
  Strings not_done;                            ///< What a folder cannot take.
  Problems warnings;
  Problems refusals;  ///< Preflight's.
  Facts facts;
  Ledger ledger;  ///< Afterwards, without this attempt in its history.

  /// Whether more than the ledger is involved.
  [[nodiscard]] bool touches_node() const { return !files.empty() || !scripts.empty() || !new_checks.empty(); }
};

struct Report {
  Ending ending = Ending::Unchanged;
  Plan plan;  ///< As far as it got.
  Problems warnings;
  std::vector<Fault> errors;

  static Report refusal(const Problem& problem) { return {.ending = Ending::Refused, .errors = {{problem}}}; }
  [[nodiscard]] int exit_code() const;
};

}  // namespace nodesmith
