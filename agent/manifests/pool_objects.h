// The objects that stand for a pool. The controller and `nodesmith manifests` both get them here.
#pragma once

#include <string>

#include "agent/kube/json.h"
#include "agent/pool/model.h"
#include "render/owners/owner.h"

namespace nodesmith {

/// What an installation decides, for all its pools.
struct Installation {
  std::string name_space = "nodesmith";
  std::string image;
  std::string service_account = "nodesmith-agent";
  std::string api_server;  ///< For the agents. Empty: the cluster's service address, or else the kubelet's.
  /// Any of `imagePullPolicy`, `imagePullSecrets`, `priorityClassName`, `resources`, `env` and further `args`.
  Json agent = Json::object();
};

/// Fails with Usage if `agent` has anything else.
Status check_installation(const Installation& installation);

/// The pool that a profile's owner declares, with no memory. Fails if its name cannot be a label's value.
Result<Pool> pool_for(const Owner& owner);

/// Kubernetes then deletes `object` with the profile.
void set_owner(Json& object, const Json& profile);

/// An immutable Secret with the owner's essence. Fails with RevisionTooLarge.
Result<Json> revision_secret(const Owner& owner, const Installation& installation);
/// Its agents mount the Secret of `pool.revision`. Of `pool.rollout` only `maxUnavailable` counts, and not for the
/// pods.
Json daemon_set(const Pool& pool, const Installation& installation);
/// For the nodes that have the pool's revert label.
Json revert_daemon_set(const Pool& pool, const Installation& installation);

}  // namespace nodesmith
