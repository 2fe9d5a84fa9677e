// Pools and their nodes, as Kubernetes objects hold them. All that a rollout knows is in here.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/text.h"
#include "render/runtimes/advertisement.h"
#include "render/spec/rollout.h"

namespace nodesmith {

/// What a node that leaves a pool under `Revert` gets in place of a revision.
constexpr const char* empty_revision = "empty";

/// What an agent says on its own Node about one profile.
struct NodeReport {
  enum class State : std::uint8_t { Waiting, Changing, Rebooting, Applied, Planned, Refused, Failed };

  State state = State::Waiting;
  std::string revision;  ///< The agent's own.
  std::string applied;   ///< The one that the node has committed.
  std::string turn;      ///< The id of the last turn that it took. It takes each only once.
  std::string after;     ///< The last attempt in the node's history when it took that turn.
  bool changed = false;  ///< This revision has changed the node, under its workloads.
  bool needs_drain = false;
  bool needs_reboot = false;
  bool broken = false;  ///< Its last change could not be undone, or it is unhealthy after its reboot.
  std::string reason;   ///< Of a refusal or a failure; or `Drift`.
  std::string message;  ///< That, or what it would do.
  // The runtimes of the revision `applied`, by the names of their advertisements.
  Strings passing;
  std::map<std::string, std::string> failing;  ///< Each with why.
  Strings leaving;                             ///< Those that its turn is about to remove, which may be another pool's.

  bool operator==(const NodeReport&) const = default;
};

/// The controller's leave for one profile to change one node.
struct Turn {
  enum class State : std::uint8_t { Draining, Granted, Failed };

  State state = State::Granted;
  std::string id;
  std::string profile;
  std::string revision;
  WallTime since;
  bool drained = false;  ///< The node has no workloads once it is granted.
  bool reboot = false;
  bool startup = false;  ///< It is outside the budget.
  // Of one that has failed.
  std::string retry;  ///< The pool's at the time.
  std::string reason;
  std::string message;  ///< While it drains: what it waits for.

  bool operator==(const Turn&) const = default;
};

struct AgentPod {
  std::string profile;
  std::string revision;
  bool ready = false;
  std::string trouble;  ///< Why it does not run, such as "ImagePullBackOff".
};

/// What the controller has made of one advertisement on one node.
struct AdvertisementRecord {
  struct SmokeFailure {
    std::string proof;
    std::string pod;  ///< Its uid.
    std::string message;
    WallTime since;
    std::string retry;  ///< The pool's at the time.
    bool operator==(const SmokeFailure&) const = default;
  };

  Strings profiles;  ///< Those that have it there.
  std::string why;   ///< Empty if it is ready.
  // The labels that go with it.
  Labels enabling;
  Labels ready;
  Labels shown;        ///< The advertisement's, for those who cannot read revisions.
  std::string passed;  ///< The proof that a smoke pod last gave: "DIGEST/BOOT".
  std::optional<SmokeFailure> failure;

  bool operator==(const AdvertisementRecord&) const = default;
};

inline bool has_smoke_class(const Advertisement& advertisement) {
  return advertisement.smoke && advertisement.smoke_names_class && !advertisement.handler.empty();
}

struct PoolNode {
  enum class Ready : std::uint8_t { Yes, No, Unknown };

  // What others say.
  std::string name;
  std::string version;  ///< Its resource version.
  Labels labels;        ///< But for those of advertisements, which the controller decides.
  Ready ready = Ready::Yes;
  std::vector<AgentPod> agents;
  std::map<std::string, NodeReport> reports;  ///< By profile. The controller only ever takes one away.
  std::string boot_id;
  Strings allocatable;  ///< The extended resources of which it has more than none.

  // What the controller decides.
  Strings profiles;   ///< Those that match it, sorted.
  Strings reverting;  ///< Those that it has left, and is still to be rid of.
  std::optional<Turn> turn;
  bool starting = false;  ///< It has the startup taint.
  bool cordoned = false;
  bool cordon_is_ours = false;
  std::map<std::string, AdvertisementRecord> advertisements;  ///< By name.
};

/// What the controller must remember of a revision, even if the nodes concerned are deleted.
struct RolloutMemory {
  struct Halt {
    std::string node;
    std::string retry;
    std::string reason;
    std::string message;
    bool operator==(const Halt&) const = default;
  };

  std::string revision;
  std::optional<Halt> halt;
  std::map<std::string, WallTime> canaries;  ///< Since when each has had the revision and been Ready; else the epoch.
  bool soaked = false;

  bool operator==(const RolloutMemory&) const = default;
};

struct Pool {
  std::string name;
  std::string revision;  ///< The one that is rolled out. Empty if it has never been valid.
  Labels selector;
  Mode mode = Mode::Apply;
  RolloutSpec rollout;
  bool reverts = false;
  bool deleted = false;
  std::string retry;  ///< `pool retry` changes it.
  RolloutMemory memory;
  std::map<std::string, std::vector<Advertisement>> advertisements;  ///< Of those `revisions_in_use` that can be read.

  [[nodiscard]] bool matches(const PoolNode& node) const;
  /// Whether it matches the node, or is reverting it. No other node's report counts.
  [[nodiscard]] bool lists(const PoolNode& node) const;
  /// First the one that is rolled out, if that changes nodes; then, sorted, the others that its nodes have applied.
  [[nodiscard]] Strings revisions_in_use(const std::vector<PoolNode>& nodes) const;
  /// The revision that `node` is to have; empty if it is none of this pool's business.
  [[nodiscard]] std::string target_for(const PoolNode& node) const;
  /// The node's report, if it is about that.
  [[nodiscard]] const NodeReport* report_of(const PoolNode& node) const;
  /// The node's turn, if it is this pool's.
  [[nodiscard]] const Turn* turn_of(const PoolNode& node) const;
};

struct Fleet {
  std::map<std::string, Pool> pools;
  std::vector<PoolNode> nodes;  ///< By name.
};

}  // namespace nodesmith
