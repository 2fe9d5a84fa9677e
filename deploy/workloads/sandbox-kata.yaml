# A warm pool of E2B sandboxes in Kata VMs, with envd from the node. See docs/guides/kata.md for the profile.
apiVersion: agents.kruise.io/v1alpha1
kind: SandboxSet
metadata:
  name: interpreter
  annotations:
    e2b.agents.kruise.io/should-init-envd: "true"
spec:
  replicas: 2
  template:
    spec:
      runtimeClassName: kata-qemu
      nodeSelector:
        ready.nodesmith.dev/envd: "true"
      terminationGracePeriodSeconds: 1
      initContainers:
        # A claim gives envd its access token only if an init container has this name. This one just checks the folder.
        - name: runtime
          image: registry.example.com/sandboxes/interpreter:1
          command: [/mnt/envd/nodesmith-envd, ready]
          terminationMessagePolicy: FallbackToLogsOnError
          env:
            - {name: ENVD_DIR, value: /mnt/envd}
          volumeMounts:
            - {name: envd, mountPath: /mnt/envd, readOnly: true}
      containers:
        - name: sandbox
          image: registry.example.com/sandboxes/interpreter:1
          env:
            - {name: ENVD_DIR, value: /mnt/envd}
          volumeMounts:
            - {name: envd, mountPath: /mnt/envd, readOnly: true}
            # Records that envd has had an access token, so that a restarted container does not serve anyone.
            - {name: envd-state, mountPath: /var/lib/nodesmith-envd}
          lifecycle:
            postStart:
              exec:
                command: [sh, /mnt/envd/envd-run.sh]
          # On ARM64 the VM cannot grow, so these decide its size.
          resources:
            limits: {cpu: "1", memory: 2Gi}
          # The image's own server. The hook has already waited for envd.
          startupProbe:
            httpGet: {path: /health, port: 49999}
            periodSeconds: 1
            failureThreshold: 120
      volumes:
        - name: envd
          hostPath: {path: /opt/nodesmith/envd, type: Directory}
        - name: envd-state
          emptyDir: {}
