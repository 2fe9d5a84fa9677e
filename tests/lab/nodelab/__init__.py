"""A real Kubernetes control plane with QEMU nodes, for tests and for trying nodesmith. See docs/lab.md."""
