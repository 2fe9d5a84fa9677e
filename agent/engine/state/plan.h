// All that one change does to a node.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "agent/engine/state/ledger.h"
#include "hostexec/trees.h"
#include "render/node/overlay.h"

namespace nodesmith {

struct FileChange {
  std::string path;
  FileState before;
  FileState after;
  Strings owners;
  bool free_form = false;
  bool write_after_probes = false;  ///< As its effects say, as does the next.
  bool stage_in_parent = false;
  bool overwrites_others = false;  ///< `before` has someone else's edit of what is ours.
  bool is_private = false;         ///< It is from a Secret, or whoever has asked for the plan may not read it.

  /// "create", "update" or "delete"
  [[nodiscard]] std::string_view verb() const;
};

/// What a report says of a change to something that has no diff.
struct Step {
  std::string place;    ///< "sysctl vm.swappiness"
  std::string action;   ///< "set vm.swappiness to 1"
  std::string finding;  ///< "it is 60": how it has drifted, if its owners have not changed.
  Strings owners;
};

/// A file or a folder that gives way whole.
struct InstallChange : Step {
  std::optional<ArtifactInstall> wanted;
  bool replaces = false;  ///< Something is at the path now.
  /// The name under which that is kept; or, with nothing wanted, the one that comes back. Empty for neither.
  std::string original;
  /// Those at or under the path. With `wanted`, they are its new drop-ins, and are only shown.
  std::vector<FileChange> files;
  /// With nothing wanted: what takes its place is put together from `original` and `files`.
  bool remade = false;
  /// What we have put in the folder that is there. All else in it is carried over. Nothing if it is all to go.
  std::optional<TreeListing> ours;
  bool overwrites_others = false;  ///< For a file, as that of a `FileChange`.
};

/// A kubelet, containerd or runc that takes the place of the node's.
struct NewProgram {
  std::string name;
  std::string unit;  ///< Empty for runc, which runs anew each time.
  std::string path;
  std::optional<std::size_t> install;  ///< The one of the plan's that brings it. Without one, a link is turned.
};

class Artifacts;
struct Applying;

/// A step that its kind of resource carries out itself, on a running node.
struct Operation : Step {
  enum class Stage : std::uint8_t {
    Kernel,      ///< After the files are switched, and before any unit restarts.
    Containerd,  ///< Once it serves CRI, and before the other units restart.
    Units,       ///< It is a start or a stop, which the plan lists and the transaction does.
  };

  Stage stage = Stage::Kernel;
  std::string noun;  ///< What a summary counts it as, if anything.
  /// Records how to take each thing back before it does it, and then reads the result back.
  std::function<Status(const Applying&)> apply;
  std::vector<Artifact> artifacts;
  /// If it has some: fetches and inspects them, before the node is touched.
  std::function<Status(Artifacts&)> prefetch;
};

/// Something that runs as a job, and that no undo log can take back by itself.
struct Task : Step {
  enum class Kind : std::uint8_t { Packages, Script, ScriptUndo };

  Kind kind = Kind::Script;
  Phase phase = Phase::Before;
  Job job;
  Strings packages;         ///< They must be installed afterwards.
  std::string check;        ///< It must pass afterwards.
  std::optional<Job> undo;  ///< For if the change fails.
  bool for_boot = false;    ///< It is due only because the node has booted, which is neither news nor drift.
};

struct Plan {
  Action action = Action::Apply;
  /// The owners that it is about, with their revisions afterwards: empty for one that goes.
  std::map<std::string, std::string> owners;
  Strings changing;  ///< Those of them that go, or have something new. What differs for the others is drift.
  std::vector<FileChange> files;
  std::vector<InstallChange> installs;
  std::vector<NewProgram> new_programs;
  std::vector<Operation> operations;  ///< In the order in which they are made.
  std::vector<Task> tasks;
  bool prepared = false;  ///< Those of the phase Before have run, and the rest was planned after them.
  std::map<std::string, FileState> to_keep;  ///< By their paths in the folder for what is too large for the ledger.
  Strings new_folders;
  Strings spent_folders;
  Effects effects;
  Strings stops;                               ///< Units.
  std::map<std::string, Strings> stale_state;  ///< By unit.
  std::vector<HealthCheck> new_checks;         ///< Those that have never passed on this node.
  Strings not_done;                            ///< What a folder cannot take.
  Strings runtimes_given_up;                   ///< Those that no owner has afterwards.
  Strings overridden_before;                   ///< The committed settings that do not win now either.
  Problems not_in_effect;                      ///< Committed settings of its own owners, which it cannot put right.
  Problems unverified;                         ///< Their settings that could not be read back, if it has nothing to do.
  bool needs_drain = false;
  Problems warnings;
  Problems refusals;  ///< Preflight's.
  Facts facts;
  Ledger ledger;  ///< Afterwards, without this attempt in its history.

  [[nodiscard]] bool has_tasks(Phase phase) const;
  /// Whether tasks are still to run before the files, after which the node is planned again.
  [[nodiscard]] bool is_provisional() const { return !prepared && has_tasks(Phase::Before); }
  /// The places of the scripts that run, and the names of the packages that are installed.
  [[nodiscard]] Strings scripts() const;
  [[nodiscard]] Strings packages() const;
  [[nodiscard]] std::vector<Artifact> artifacts() const;
  /// All but the files, in the order in which it happens.
  [[nodiscard]] std::vector<Step> steps() const;
  /// Whether more than the ledger is involved.
  [[nodiscard]] bool touches_node() const {
    return !files.empty() || !runtimes_given_up.empty() || !new_checks.empty() || !steps().empty();
  }
};

/// The node's files as the plan leaves them.
Overlay node_after(const NodeFiles& node, const Plan& plan);

}  // namespace nodesmith
