# What deploy/chart installs by default; tests/cluster/test_chart.py compares the two. agent/manifests/installation.cpp fills in
# the namespaces, the labels, and the controller's image and arguments.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodesmith-agent
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [nodes, nodes/status]}
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE, DELETE], resources: [events]}
  matchConditions:
    - name: is-an-agent
      expression: request.userInfo.username == 'system:serviceaccount:OWN_NAMESPACE:nodesmith-agent'
  variables:
    - name: node
      expression: request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('')
    - name: createsEvent
      expression: request.resource.resource == 'events' && request.operation == 'CREATE'
    - name: updatesNode
      expression: >-
        request.resource.resource == 'nodes' && request.operation == 'UPDATE' && request.?subResource.orValue('') == ''
    - {name: new, expression: dyn(object)}
    - {name: old, expression: dyn(oldObject)}
    - name: annotations
      expression: object.metadata.?annotations.orValue({})
    - name: oldAnnotations
      expression: oldObject.metadata.?annotations.orValue({})
  validations:
    - expression: variables.node != ''
      reason: Forbidden
      message: an agent's token must be bound to a pod on a node
    - expression: variables.createsEvent || variables.updatesNode
      reason: Forbidden
      message: an agent may only report on its Node, and create Events
    - expression: >-
        !variables.createsEvent || (
          variables.new.involvedObject.?kind.orValue('') == 'Node' &&
          variables.new.involvedObject.?name.orValue('') == variables.node)
      reason: Forbidden
      message: an agent may create Events only about its own Node
    - expression: "!variables.updatesNode || object.metadata.name == variables.node"
      reason: Forbidden
      message: an agent may change only its own Node
    - expression: >-
        !variables.updatesNode || (
          variables.new.?spec == variables.old.?spec && variables.new.?status == variables.old.?status &&
          [variables.new.metadata, variables.old.metadata].all(metadata, metadata.all(key,
            key in ['annotations', 'managedFields'] || variables.new.metadata[?key] == variables.old.metadata[?key])) &&
          [variables.annotations, variables.oldAnnotations].all(annotations, annotations.all(key,
            key.startsWith('report.nodesmith.dev/') || variables.annotations[?key] == variables.oldAnnotations[?key])))
      reason: Forbidden
      message: an agent may change only the annotations report.nodesmith.dev/*
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodesmith-agent
spec:
  policyName: nodesmith-agent
  validationActions: [Deny]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodesmith-agent
  namespace: OWN_NAMESPACE
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodesmith-agent
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodesmith-agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodesmith-agent}
subjects:
  - {kind: ServiceAccount, name: nodesmith-agent, namespace: OWN_NAMESPACE}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodesmith-agent-events
  namespace: default
rules:
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodesmith-agent-events
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodesmith-agent-events}
subjects:
  - {kind: ServiceAccount, name: nodesmith-agent, namespace: OWN_NAMESPACE}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodesmith-controller
  namespace: OWN_NAMESPACE
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodesmith-controller
rules:
  - {apiGroups: [nodesmith.dev], resources: [nodeprofiles], verbs: [get, list, watch, patch]}
  - {apiGroups: [nodesmith.dev], resources: [nodeprofiles/status], verbs: [patch]}
  - {apiGroups: [nodesmith.dev], resources: [nodeprofiles/finalizers], verbs: [update]}
  - {apiGroups: [bke.bocloud.com], resources: [kubeletconfigs, containerdconfigs], verbs: [list, watch]}
  - {apiGroups: [""], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [""], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [node.k8s.io], resources: [runtimeclasses], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
  - {apiGroups: [""], resources: [pods/eviction], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: nodesmith-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodesmith-controller}
subjects:
  - {kind: ServiceAccount, name: nodesmith-controller, namespace: OWN_NAMESPACE}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodesmith-controller
  namespace: OWN_NAMESPACE
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, create, delete]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [nodesmith-controller]
    verbs: [get, patch, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodesmith-controller
  namespace: OWN_NAMESPACE
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodesmith-controller}
subjects:
  - {kind: ServiceAccount, name: nodesmith-controller, namespace: OWN_NAMESPACE}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodesmith-controller-events
  namespace: default
rules:
  - {apiGroups: [""], resources: [events], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodesmith-controller-events
  namespace: default
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodesmith-controller-events}
subjects:
  - {kind: ServiceAccount, name: nodesmith-controller, namespace: OWN_NAMESPACE}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodesmith-controller-inputs
  namespace: INPUT_NAMESPACE
rules:
  - {apiGroups: [""], resources: [configmaps, secrets], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodesmith-controller-inputs
  namespace: INPUT_NAMESPACE
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodesmith-controller-inputs}
subjects:
  - {kind: ServiceAccount, name: nodesmith-controller, namespace: OWN_NAMESPACE}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodesmith-controller
  namespace: OWN_NAMESPACE
  labels: &selector
    app.kubernetes.io/name: nodesmith-controller
    app.kubernetes.io/component: controller
spec:
  replicas: 1
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: *selector
  template:
    metadata:
      labels:
        <<: *selector
        app.kubernetes.io/part-of: nodesmith
    spec:
      serviceAccountName: nodesmith-controller
      hostNetwork: true
      dnsPolicy: Default
      enableServiceLinks: false
      priorityClassName: system-cluster-critical
      nodeSelector: {kubernetes.io/os: linux}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nodesmith.dev/startup, operator: Exists}
        - {key: node.kubernetes.io/not-ready, operator: Exists}
        - {key: node.kubernetes.io/network-unavailable, operator: Exists}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        - {key: node.cloudprovider.kubernetes.io/uninitialized, operator: Exists}
        - {key: node.cluster.x-k8s.io/uninitialized, operator: Exists}
        - {key: node.cilium.io/agent-not-ready, operator: Exists}
      initContainers:
        - name: api-address
          args: [api-address, --root, /node, --to, /run/api/address]
          securityContext:
            runAsNonRoot: false
            runAsUser: 0
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seLinuxOptions: {type: spc_t}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: &resources
            requests: {cpu: 10m, memory: 64Mi}
            limits: {memory: 512Mi}
          volumeMounts:
            - {name: node, mountPath: /node, readOnly: true}
            - {name: api, mountPath: /run/api}
      containers:
        - name: controller
          ports:
            - {name: metrics, containerPort: 9464}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: *resources
          volumeMounts:
            - {name: api, mountPath: /run/api, readOnly: true}
      volumes:
        - {name: node, hostPath: {path: /, type: Directory}}
        - {name: api, emptyDir: {medium: Memory}}
