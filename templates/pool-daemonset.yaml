# What the DaemonSets of all pools have in common. agent/manifests/pool_objects.cpp fills in the rest.
apiVersion: apps/v1
kind: DaemonSet
spec:
  # The revisions that count are the Secrets.
  revisionHistoryLimit: 1
  updateStrategy: {type: RollingUpdate}
  template:
    spec:
      hostPID: true
      hostNetwork: true
      # The node's resolvers: the cluster's need a pod network.
      dnsPolicy: Default
      automountServiceAccountToken: true
      enableServiceLinks: false
      priorityClassName: system-node-critical
      tolerations:
        - operator: Exists
      # On SIGTERM the agent finishes the change that it is making. If it is killed first, the guard undoes it.
      terminationGracePeriodSeconds: 300
      containers:
        - name: agent
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          securityContext:
            privileged: true
            readOnlyRootFilesystem: true
          # An agent is Ready once it has reached the API server, whatever becomes of its revisions. So an image that
          # cannot do that replaces no more than maxUnavailable working ones. A kubelet that has just been restarted
          # would wait up to a whole period before it ran a readiness probe.
          startupProbe:
            exec:
              command: [/usr/bin/nodesmith, ready, /run/agent/ready]
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 2000000000
          terminationMessagePolicy: FallbackToLogsOnError
          # Unpacking, expressions, checks and preflight's calls to the kubelet run in this cgroup.
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: run, mountPath: /run/agent}
      volumes:
        - name: run
          emptyDir: {medium: Memory}
