// The names under which pools appear in Kubernetes.
#pragma once

#include <string>

#include "base/text.h"

namespace nodesmith::names {

constexpr const char* api_version = "nodesmith.dev/v1alpha1";
constexpr const char* profiles_path = "/apis/nodesmith.dev/v1alpha1/nodeprofiles";
constexpr const char* nodes_path = "/api/v1/nodes";
constexpr const char* classes_path = "/apis/node.k8s.io/v1/runtimeclasses";
/// With a name after it, that one object as a list, which can be watched.
constexpr const char* name_query = "?fieldSelector=metadata.name%3D";
/// The objects of all pools.
constexpr const char* agents_query = "?labelSelector=nodesmith.dev/profile";

// On a Node.
constexpr const char* profiles = "nodesmith.dev/profiles";        ///< Annotation: "a,b"
constexpr const char* revisions = "nodesmith.dev/revisions";      ///< Annotation: "a=REVISION,b=REVISION"
constexpr const char* orders = "nodesmith.dev/orders";            ///< Annotation
constexpr const char* turn = "nodesmith.dev/turn";                ///< Annotation
constexpr const char* skip = "nodesmith.dev/skip";                ///< Annotation, which a person sets
constexpr const char* shields = "nodesmith.dev/shields";          ///< Annotation: the autoscalers' that we have set
constexpr const char* cordoned = "nodesmith.dev/cordoned";        ///< Annotation: release 0.1 has cordoned it
constexpr const char* advertisements = "nodesmith.dev/runtimes";  ///< Annotation
constexpr const char* report_prefix = "report.nodesmith.dev/";  ///< Annotations, the only ones that an agent may write
constexpr const char* revert_prefix = "revert.nodesmith.dev/";  ///< Labels, with the value "true"
/// Labels, with the value "true", that bring a pool's agent. A kubelet cannot give itself one under this domain.
constexpr const char* agent_prefix = "nodesmith.node-restriction.kubernetes.io/";
constexpr const char* startup_taint = "nodesmith.dev/startup";
/// With this prefix, cluster-autoscaler does not expect it on the nodes that it adds for the evicted pods.
constexpr const char* drain_taint = "status-taint.cluster-autoscaler.kubernetes.io/nodesmith-drain";
constexpr const char* condition = "NodesmithApplied";

// On a NodeProfile.
constexpr const char* retry = "nodesmith.dev/retry";    ///< Annotation
constexpr const char* repair = "nodesmith.dev/repair";  ///< Annotation: "ID", or "ID NODE NODE"
constexpr const char* finalizer = "nodesmith.dev/revert";

// The label of all of a pool's objects.
constexpr const char* profile = "nodesmith.dev/profile";

// On a revision's Secret.
constexpr const char* revision = "nodesmith.dev/revision";  ///< Label
constexpr const char* mode = "nodesmith.dev/mode";          ///< Label: "Apply" or "Plan"
constexpr const char* proven = "nodesmith.dev/proven";      ///< Annotation: since when
constexpr const char* orphaned = "nodesmith.dev/orphaned";  ///< Annotation: since when it has had no profile
constexpr const char* documents = "documents.yaml";         ///< Its key

// On a smoke pod, which has none of a pool's labels.
constexpr const char* smoke = "nodesmith.dev/smoke";        ///< Label: the advertisement's name
constexpr const char* smoke_node = "nodesmith.dev/node";    ///< Annotation
constexpr const char* smoke_proof = "nodesmith.dev/proof";  ///< Annotation

// Of `pool diff` and `pool settings`. deploy/chart/objects/inquiries.yaml has them too.
constexpr const char* inquiries_namespace = "nodesmith-inquiries";
constexpr const char* inquiry = "nodesmith.dev/inquiry";      ///< Label: its id
constexpr const char* inquiry_part = "nodesmith.dev/part";    ///< Label
constexpr const char* trusted = "nodesmith.dev/trusted";      ///< Label, which only those who may edit profiles can set
constexpr const char* questions = "nodesmith.dev/questions";  ///< Label: the pool whose agents they are for
constexpr const char* answer_node = "nodesmith.dev/node";     ///< Annotation
constexpr const char* answer_pool = "nodesmith.dev/pool";     ///< Annotation
constexpr const char* answer_likeness = "nodesmith.dev/likeness";  ///< Annotation

constexpr const char* controller_lease = "nodesmith-controller";

// The label of a RuntimeClass that is ours, and its value.
constexpr const char* managed_by = "app.kubernetes.io/managed-by";
constexpr const char* manager = "nodesmith";

inline std::string profile_path(const std::string& name) { return cat(profiles_path, '/', name); }
inline std::string node_path(const std::string& name) { return cat(nodes_path, '/', name); }
inline std::string smoke_class(const std::string& handler) { return "nodesmith-smoke-" + handler; }
inline std::string daemon_set(const std::string& pool) { return "nodesmith-" + pool; }
/// Of one of the kinds that a pool has in the controller's namespace.
inline std::string collection(const std::string& kind, const std::string& name_space) {
  const char* group = kind.starts_with("Role") ? "/apis/rbac.authorization.k8s.io" : "/api";
  return cat(kind == "DaemonSet" ? "/apis/apps" : group, "/v1/namespaces/", name_space, '/', lower(kind), 's');
}
inline std::string questions_secret(const std::string& pool) { return cat("nodesmith-", pool, "-questions"); }
inline std::string revision_secret(const std::string& pool, const std::string& digest) {
  return cat("nodesmith-", pool, '-', digest);
}

}  // namespace nodesmith::names
