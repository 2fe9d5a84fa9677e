# Prepares the nodes of a search cluster: kernel settings, a package, a service of our own, and an image.
apiVersion: nodesmith.dev/v1alpha1
kind: NodeProfile
metadata:
  name: search
spec:
  kernelModules: [br_netfilter]
  sysctls:
    vm.max_map_count: "262144"
    net.bridge.bridge-nf-call-iptables: "1"
  packages: [nfs-common]
  hostsEntries:
    - {ip: 192.0.2.10, hostnames: [snapshots.example.com]}
  files:
    - path: /etc/snapshot-cleaner.env
      content: |
        KEEP_DAYS=7
  units:
    - name: snapshot-cleaner.service
      content: |
        [Service]
        Type=oneshot
        EnvironmentFile=/etc/snapshot-cleaner.env
        ExecStart=/usr/bin/find /srv/snapshots -type f -mtime +${KEEP_DAYS} -delete
    - name: snapshot-cleaner.timer
      content: |
        [Timer]
        OnCalendar=daily

        [Install]
        WantedBy=timers.target
  images:
    - reference: registry.example.com/search/indexer:2.4
  scripts:
    - name: snapshot-folder
      content: install -d -m 0750 /srv/snapshots
      check: test -d /srv/snapshots
      undo: rmdir --ignore-fail-on-non-empty /srv/snapshots
  # With a real URL and digest, this unpacks a release at /opt/indexer:
  # archives:
  #   - path: /opt/indexer
  #     artifacts:
  #       - {arch: amd64, url: "https://downloads.example.com/indexer-2.4-amd64.tar.zst", sha256: "…"}
