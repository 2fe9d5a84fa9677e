# Whoever can edit a NodeProfile, or anything that one references, is root on the nodes of its pool.

# Where you have pushed the Dockerfile's image. The controller and the agents both run it.
image:
  repository: localhost/nodesmith
  tag: dev
  pullPolicy: IfNotPresent
  pullSecrets: []  # [{name: registry}]

# The controller can read every ConfigMap and Secret in these namespaces, and profiles can reference no others.
inputNamespaces: [bke-system]

# Create those input namespaces that are missing, and label a release namespace that --create-namespace makes for
# privileged Pod Security. The label needs Helm 4; where it is missing, the notes give the command. A namespace that
# already exists is left alone, and none is ever deleted.
createNamespaces: true

# The API server's URL, for the controller and the agents. Empty: the cluster's service address, which is dead on a node
# until kube-proxy, or what replaces it, runs there.
apiServer: ""

# Helm creates missing CRDs on install, and never upgrades or deletes one. Before `helm upgrade`, run
#   helm show crds deploy/chart | kubectl apply --server-side --force-conflicts -f -
# or, with `bke: false`, only
#   kubectl apply --server-side --force-conflicts -f deploy/chart/crds
crds:
  # KubeletConfig and ContainerdConfig. Turn it off where BKE owns them.
  bke: true

controller:
  # One leads. Each needs a node of its own, as it takes `metricsPort` on the host's network.
  replicas: 1
  # Plain HTTP with no authentication, on all the node's addresses.
  metricsPort: 9464
  priorityClassName: system-cluster-critical
  nodeSelector: {kubernetes.io/os: linux}
  affinity: {}
  # Besides those for control planes, and for nodes that are new or not ready.
  tolerations: []
  env: []
  resources:
    requests: {cpu: 10m, memory: 64Mi}

# For the agents of all pools. A change here replaces their pods, but makes no new revision.
agent:
  args: []
  env: []
  # Empty: small requests and no limits. Expressions and checks run in the agent's cgroup.
  resources: {}
  priorityClassName: system-node-critical

# NodeProfiles: each name, with its spec. `kubectl explain nodeprofile.spec` lists the fields.
#   pools:
#     arm:
#       nodeSelector: {kubernetes.io/arch: arm64}
#       kubeletConfigRef: {name: arm}
#       rollout: {maxUnavailable: 10%}
# Leave out `rollout.paused` and `rollout.revision`, or Helm will contend for them with `nodesmith pool`.
# A pool with `deletionPolicy: Revert` needs the controller in order to go: take it out with `helm upgrade`, and wait
# until it has gone, before `helm uninstall`.
pools: {}

# Both need the Prometheus Operator. `labels` are for its selectors. Without it, load alerts.yaml as a rule file.
alerts:
  enabled: false
  labels: {}
podMonitor:
  enabled: false
  labels: {}
