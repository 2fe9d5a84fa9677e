# One pool's agent. Its documents are the keys of the ConfigMap "nodesmith", and of a Secret of that name if there is
# one. Set `image` to where you have pushed the Dockerfile's image, and `nodeSelector` to the pool's labels.
apiVersion: v1
kind: Namespace
metadata:
  name: nodesmith
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: nodesmith
  namespace: nodesmith
spec:
  # A kubelet that has just been restarted, as by the agent, reports the pod as Ready until its first probe. That must
  # neither end `kubectl rollout status` nor let an update go on to the next node.
  minReadySeconds: 20
  selector:
    matchLabels: {app.kubernetes.io/name: nodesmith}
  template:
    metadata:
      labels: {app.kubernetes.io/name: nodesmith}
    spec:
      nodeSelector: {kubernetes.io/os: linux}
      hostPID: true
      hostNetwork: true
      automountServiceAccountToken: false
      enableServiceLinks: false
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      # On SIGTERM the agent finishes the change that it is making. If it is killed first, the guard undoes it.
      terminationGracePeriodSeconds: 300
      containers:
        - name: agent
          image: localhost/nodesmith:dev
          args: [agent, -f, /etc/nodesmith, --host, --ready-file, /run/agent/ready]
          securityContext:
            privileged: true
            readOnlyRootFilesystem: true
          readinessProbe:
            exec:
              command: [/usr/bin/nodesmith, ready, /run/agent/ready]
            periodSeconds: 10
            timeoutSeconds: 10
          # No limits: expressions, checks and preflight's calls to the kubelet run in this cgroup.
          resources:
            requests: {cpu: 10m, memory: 32Mi}
          volumeMounts:
            - {name: nodesmith, mountPath: /etc/nodesmith, readOnly: true}
            - {name: run, mountPath: /run/agent}
      volumes:
        - name: nodesmith
          projected:
            defaultMode: 0400
            sources:
              - configMap: {name: nodesmith}
              - secret: {name: nodesmith, optional: true}
        - name: run
          emptyDir: {medium: Memory}
