# The kubelet's config and unit for a node that kubeadm has joined. Each node fills in its own address.
apiVersion: bke.bocloud.com/v1beta1
kind: KubeletConfig
metadata:
  name: workers
spec:
  kubeletConfig:
    kubelet.conf:
      raw: |
        apiVersion: kubelet.config.k8s.io/v1beta1
        kind: KubeletConfiguration
        address: ${nodeIP}
        authentication:
          anonymous:
            enabled: false
          webhook:
            enabled: true
          x509:
            clientCAFile: /etc/kubernetes/pki/ca.crt
        authorization:
          mode: Webhook
        cgroupDriver: systemd
        clusterDNS: [10.96.0.10]
        clusterDomain: cluster.local
        maxPods: ${EXPR|echo $((100 + 10 * $(nproc)))|END}
        rotateCertificates: true
        staticPodPath: /etc/kubernetes/manifests
  kubeletService:
    variables:
      nodeIP: ${EXPR|hostname -i | awk '{print $1}'|END}
    service:
      environmentFile: [-/var/lib/kubelet/kubeadm-flags.env]
      execStart: >-
        /usr/bin/kubelet $KUBELET_KUBEADM_ARGS
        --kubeconfig=/etc/kubernetes/kubelet.conf --config=/var/lib/kubelet/config.yaml --node-ip=${nodeIP}
