# A CPU pool for Cube. Tencent's installer brings Cube to the nodes with this label; see docs/reference/runtimes.md.
apiVersion: nodesmith.dev/v1alpha1
kind: NodeProfile
metadata:
  name: cube
spec:
  nodeSelector:
    agc.cloud.tencent.com/cube: "true"
  cube:
    smoke: {image: registry.example.com/busybox:1.36, command: ["true"]}
