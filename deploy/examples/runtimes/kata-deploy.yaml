# Adopts the Kata that kata-deploy has installed, and gives it a drop-in; see docs/guides/moving.md.
apiVersion: nodesmith.dev/v1alpha1
kind: NodeProfile
metadata:
  name: kata
spec:
  # Not Kata's own label, which goes while a node's checks fail.
  nodeSelector:
    example.com/pool: kata
  kata:
    config:
      qemu: |
        [hypervisor.qemu]
        default_memory = 1024
    smoke: {image: registry.example.com/busybox:1.36, command: ["true"]}
