# A pool for gVisor, as an example of any other runtime; see docs/reference/runtimes.md. Pods set runtimeClassName: runsc.
apiVersion: nodesmith.dev/v1alpha1
kind: NodeProfile
metadata:
  name: gvisor
spec:
  nodeSelector:
    example.com/pool: gvisor
  handlers:
    runsc:
      type: io.containerd.runsc.v1
      # From gVisor's own repository, which the node must have. Debian's package of this name lacks the shim.
      packages: [runsc]
      overhead: {memory: 64Mi}
      smoke: {image: registry.example.com/busybox:1.36, command: [sh, -c, "dmesg | grep gVisor"]}
