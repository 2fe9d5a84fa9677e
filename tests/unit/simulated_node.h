// A node with its agents, as far as turns are concerned.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "agent/pool/model.h"

namespace nodesmith {

/// A revision's name says what it does: "7" changes the node, and so do "7 bad", "7 drain", "7 bad reboot" and the
/// like. "7 idle" does not.
inline bool is_bad(const std::string& revision) { return contains(revision, "bad"); }

struct SimulatedNode {
  PoolNode object;                               ///< As the API server has it.
  std::map<std::string, std::string> committed;  ///< Revisions, by profile.
  std::map<std::string, std::string> running;    ///< The changes under way, by profile.
  std::set<std::string> awaiting_reboot;         ///< Profiles.
  bool cordoned_by_admin = false;

  /// The agent in `pod` makes its next write, if it has one to make. With `unlucky`, an undo fails too.
  void run_agent(const AgentPod& pod, bool unlucky);
  /// Does what the pool's two DaemonSets do. `pool` is null if it is gone. A change is undone if its pod goes.
  void replace_pods(const std::string& profile, const Pool* pool);
  void drift(const std::string& profile);

 private:
  void look(const AgentPod& pod, NodeReport& report);
  void go_on(const std::string& profile, NodeReport& report, bool unlucky);
  void commit(const std::string& profile, NodeReport& report);
};

}  // namespace nodesmith
