apiVersion: v2
name: nodesmith
description: Configures the kubelet, containerd and hosts of node pools, a few nodes at a time.
version: 0.1.0
appVersion: 0.1.0
# Before 1.30 no admission policy can tie an agent's token to its Node.
kubeVersion: ">=1.30.0-0"
dependencies:
  - name: bke-crds
    version: 0.1.0
    condition: crds.bke
