apiVersion: nodesmith.dev/v1alpha1
kind: NodeProfile
metadata:
  name: workers
spec:
  nodeSelector: {example.com/pool: workers}
  kubelet:
    patch: {maxPods: 200}
  sysctls:
    vm.max_map_count: 262144
