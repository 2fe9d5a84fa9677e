// The names under which pools appear in Kubernetes.
#pragma once

#include <string>

#include "base/text.h"

namespace nodesmith::names {

constexpr const char* api_version = "nodesmith.dev/v1alpha1";
constexpr const char* profiles_path = "/apis/nodesmith.dev/v1alpha1/nodeprofiles";
constexpr const char* nodes_path = "/api/v1/nodes";
constexpr const char* classes_path = "/apis/node.k8s.io/v1/runtimeclasses";
/// The agents' pods, in all namespaces or in one.
constexpr const char* agents_query = "?labelSelector=nodesmith.dev/profile";

// On a Node.
constexpr const char* profiles = "nodesmith.dev/profiles";        ///< Annotation: "a,b"
constexpr const char* revisions = "nodesmith.dev/revisions";      ///< Annotation: "a=REVISION,b=REVISION"
constexpr const char* turn = "nodesmith.dev/turn";                ///< Annotation
constexpr const char* cordoned = "nodesmith.dev/cordoned";        ///< Annotation
constexpr const char* advertisements = "nodesmith.dev/runtimes";  ///< Annotation
constexpr const char* report_prefix = "report.nodesmith.dev/";  ///< Annotations, the only ones that an agent may write
constexpr const char* revert_prefix = "revert.nodesmith.dev/";  ///< Labels, with the value "true"
constexpr const char* startup_taint = "nodesmith.dev/startup";
constexpr const char* condition = "NodesmithApplied";

// On a NodeProfile.
constexpr const char* retry = "nodesmith.dev/retry";  ///< Annotation
constexpr const char* finalizer = "nodesmith.dev/revert";

// Labels of a pool's Secrets, DaemonSets and pods.
constexpr const char* profile = "nodesmith.dev/profile";
constexpr const char* revision = "nodesmith.dev/revision";  ///< `empty_revision` on the DaemonSet that reverts.
constexpr const char* mode = "nodesmith.dev/mode";          ///< "Apply" or "Plan"

constexpr const char* documents = "documents.yaml";  ///< The key in a revision's Secret.

// On a smoke pod, which has none of a pool's labels.
constexpr const char* smoke = "nodesmith.dev/smoke";        ///< Label: the advertisement's name
constexpr const char* smoke_node = "nodesmith.dev/node";    ///< Annotation
constexpr const char* smoke_proof = "nodesmith.dev/proof";  ///< Annotation

// The label of a RuntimeClass that is ours, and its value.
constexpr const char* managed_by = "app.kubernetes.io/managed-by";
constexpr const char* manager = "nodesmith";

inline std::string profile_path(const std::string& name) { return cat(profiles_path, '/', name); }
inline std::string node_path(const std::string& name) { return cat(nodes_path, '/', name); }
inline std::string smoke_class(const std::string& handler) { return "nodesmith-smoke-" + handler; }
inline std::string daemon_set(const std::string& pool) { return "nodesmith-" + pool; }
inline std::string revert_daemon_set(const std::string& pool) { return "nodesmith.revert-" + pool; }
inline std::string revision_secret(const std::string& pool, const std::string& digest) {
  return cat("nodesmith-", pool, '-', digest);
}

}  // namespace nodesmith::names
