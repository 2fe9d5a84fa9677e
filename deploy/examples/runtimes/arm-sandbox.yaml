# Prepares ARM64 nodes for E2B sandboxes in Kata VMs; see docs/guides/kata.md. Put in your own URLs and digests.
apiVersion: nodesmith.dev/v1alpha1
kind: NodeProfile
metadata:
  name: arm-sandbox
spec:
  nodeSelector:
    kubernetes.io/arch: arm64
  kata:
    shims: [qemu]
    # From Kata 4.1, add the kata-go-static archive, which has the shim for QEMU.
    artifacts:
      - arch: arm64
        url: https://downloads.example.com/kata-static-3.21.0-arm64.tar.zst
        sha256: "1111111111111111111111111111111111111111111111111111111111111111"
  envd:
    artifacts:
      - arch: arm64
        url: https://downloads.example.com/envd-linux-arm64
        sha256: "2222222222222222222222222222222222222222222222222222222222222222"
  images:
    # What `docker save` wrote. With a registry, `- reference: NAME` pulls it instead.
    - artifacts:
        - arch: arm64
          url: https://downloads.example.com/interpreter-1-arm64.tar
          sha256: "3333333333333333333333333333333333333333333333333333333333333333"
  hostsEntries:
    # The sandbox manager's domain, for clients on the nodes.
    - {ip: 192.0.2.20, hostnames: [sandbox.example.com]}
