# Whoever can edit a NodeProfile, or anything that one references, is root on the nodes of its pool.

# Where you have pushed the Dockerfile's image. The controller and the agents both run it.
image:
  # For a cluster that has only a mirror: it takes the place of the repository's host. `global.imageRegistry` does too.
  registry: ""
  repository: localhost/nodesmith
  tag: dev
  pullPolicy: IfNotPresent
  pullSecrets: []  # [{name: registry}]

# The controller can read every ConfigMap and Secret in these namespaces, and profiles can reference no others.
inputNamespaces: [bke-system]

# Create those input namespaces that are missing, and label a release namespace that --create-namespace makes for
# privileged Pod Security. The label needs Helm 4; where it is missing, the notes give the command. A namespace that
# already exists is left alone, and none is ever deleted. Argo CD and `helm template` cannot tell which exist, so they
# create no input namespace.
createNamespaces: true

# The API server's URL, for the controller and the agents. Empty: the cluster's service address, and while that does not
# answer, as before kube-proxy runs, the address that the node's kubelet uses.
apiServer: ""

# Helm creates missing CRDs on install, and never upgrades or deletes one. The controller upgrades that of NodeProfile.
# For the others, run this before `helm upgrade`, unless you have `bke: false`:
#   helm show crds deploy/chart | kubectl apply --server-side --force-conflicts --field-manager=helm -f -
crds:
  # KubeletConfig and ContainerdConfig. Turn it off where BKE owns them.
  bke: true

controller:
  # One leads. Each needs a node of its own, as it takes `metricsPort` on the host's network.
  replicas: 1
  # Plain HTTP with no authentication, on all the node's addresses.
  metricsPort: 9464
  # How long a new node keeps the startup taint after it is initialised, for labels that would put it in a further pool.
  labelWait: 30s
  priorityClassName: system-cluster-critical
  nodeSelector: {kubernetes.io/os: linux}
  affinity: {}
  # An init container reads the API server's address from the kubelet's kubeconfig, as root and through a hostPath.
  readKubeletAddress: true
  # Besides those for control planes, and for nodes that are new, not ready, or not initialised by their cloud.
  tolerations: []
  env: []
  # Merged into requests of 10m and 64Mi, and a limit of 512Mi. A null takes a default out. Where a request would be
  # above its limit, the default follows the amount that you give.
  resources: {}

# For the agents of all pools. A change here replaces their pods, but makes no new revision.
agent:
  args: []
  env: []
  # Merged in the same way into requests of 10m and 32Mi, and a limit of 512Mi. Unpacking, expressions and checks run in
  # the agent's cgroup.
  resources: {}
  priorityClassName: system-node-critical

# NodeProfiles: each name, with its spec. `kubectl explain nodeprofile.spec` lists the fields.
#   pools:
#     arm:
#       nodeSelector: {kubernetes.io/arch: arm64}
#       kubeletConfigRef: {name: arm}
#       rollout: {maxUnavailable: 10%}
# Leave out `rollout.paused` and `rollout.revision`, or Helm will contend for them with `nodesmith pool`.
pools: {}

# What those pools reference: each name with its spec, or for `scripts` with the keys of its ConfigMap. They are made in
# bke-system, where a reference looks by default. For another namespace, write NAMESPACE/NAME.
#   kubeletConfigs:
#     arm: {kubeletConfig: {kubelet.conf: {raw: "…"}}}
#   scripts:
#     drivers: {install.sh: "…"}
kubeletConfigs: {}
containerdConfigs: {}
scripts: {}

# For `nodesmith pool diff` and `pool settings`.
previews:
  # They need the namespace nodesmith-inquiries. Default: as `createNamespaces`. Without that, create it and set true.
  enabled: null
  # Who may ask, besides the cluster's admins: [{kind: ServiceAccount, name: ci, namespace: ci}]
  subjects: []

# An admission policy against new pods that `nodesmith lint` faults for Cube with a GPU, for both allocators, or for a
# wrong share of qGPU.
gpuPolicy:
  enabled: false
  # Or Warn, or Audit.
  action: Deny
  # A label selector. Empty: all namespaces.
  namespaceSelector: {}

# `helm uninstall` first deletes these pools, and waits while those with `deletionPolicy: Revert` are taken off their
# nodes. If that takes longer than this, it fails and leaves the controller at work. Keep it below Helm's --timeout.
uninstall:
  timeout: 4m

# Both need the Prometheus Operator. `labels` are for its selectors. Without it, load alerts.yaml as a rule file.
alerts:
  enabled: false
  labels: {}
podMonitor:
  enabled: false
  labels: {}

# A ConfigMap with dashboard.json, for Grafana's sidecar. Without the sidecar, import that file.
dashboard:
  enabled: false
  # One that the sidecar watches. Empty: the release's.
  namespace: ""
  labels: {grafana_dashboard: "1"}
  annotations: {}  # {grafana_folder: Nodes}
