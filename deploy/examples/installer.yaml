# Installs software on each node with a script. It runs once, and again when it or a file beside it is edited.
apiVersion: v1
kind: ConfigMap
metadata:
  name: installer
  namespace: node-installer
data:
  install.sh: |
    #!/bin/bash
    set -euo pipefail
    apt-get update
    apt-get install --yes auditd
    # The other keys are files in the working folder.
    install -m 0640 kubelet.rules /etc/audit/rules.d/kubelet.rules
    augenrules --load
  kubelet.rules: |
    -w /var/lib/kubelet/config.yaml -p wa -k kubelet
