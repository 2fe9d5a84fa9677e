# For `nodesmith pool diff` and `pool settings`. Their Secrets have a namespace to themselves, so that the right to make
# and read them is worth nothing else. docs/reference/previews.md has the reasons.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodesmith-preview
rules:
  - {apiGroups: [nodesmith.dev], resources: [nodeprofiles], verbs: [get, list, watch]}
  # Pods and budgets are for what a drain would evict.
  - {apiGroups: [""], resources: [nodes, pods], verbs: [get, list, watch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodesmith-controller], verbs: [list]}
---
# Never `list` or `watch`: an inquiry's name is all that keeps others from reading it.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodesmith-preview
  namespace: nodesmith-inquiries
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create, get, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodesmith-controller
  namespace: nodesmith-inquiries
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, patch, deletecollection]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodesmith-controller
  namespace: nodesmith-inquiries
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodesmith-controller}
subjects:
  - {kind: ServiceAccount, name: nodesmith-controller, namespace: OWN_NAMESPACE}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: nodesmith-agent
  namespace: nodesmith-inquiries
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
---
# Each pool has an account of its own. The policy below lets no other account of the group use this.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: nodesmith-agent
  namespace: nodesmith-inquiries
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodesmith-agent}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:OWN_NAMESPACE"}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: nodesmith-inquiries
spec:
  failurePolicy: Fail
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: nodesmith-inquiries}
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [secrets]}
  variables:
    - name: labels
      expression: object.metadata.?labels.orValue({})
    - name: part
      expression: variables.labels[?'nodesmith.dev/part'].orValue('')
    - name: isOwnAnswer
      expression: >-
        variables.part == 'answer' && 'nodesmith.dev/inquiry' in variables.labels &&
        request.userInfo.username.startsWith('system:serviceaccount:OWN_NAMESPACE:nodesmith-agent') &&
        object.metadata.?annotations[?'nodesmith.dev/node'].orValue('') ==
          request.userInfo.?extra[?'authentication.kubernetes.io/node-name'][?0].orValue('/') &&
        object.metadata.name.startsWith(variables.labels['nodesmith.dev/inquiry'] + '-')
    - name: isInquiry
      expression: >-
        variables.part == 'inquiry' && variables.labels[?'nodesmith.dev/inquiry'].orValue('') == object.metadata.name &&
        object.metadata.name.matches('^[0-9a-f]{32}$')
    # Another type could be filled with a token, and a finalizer would outlast the inquiry.
    - name: isPlain
      expression: object.type == 'Opaque' && !has(object.metadata.finalizers)
  validations:
    - expression: >-
        !('nodesmith.dev/trusted' in variables.labels) || (variables.labels['nodesmith.dev/trusted'] == 'true' &&
          authorizer.group('nodesmith.dev').resource('nodeprofiles').check('patch').allowed())
      reason: Forbidden
      message: only those who may edit NodeProfiles can ask for a trusted preview
    - expression: >-
        (variables.isPlain && variables.isOwnAnswer) ||
        (variables.isPlain && variables.isInquiry &&
          authorizer.group('').resource('secrets').namespace('nodesmith-inquiries').check('get').allowed()) ||
        authorizer.group('').resource('secrets').namespace('nodesmith-inquiries').check('list').allowed()
      reason: Forbidden
      message: this namespace takes only inquiries, and from an agent the answer for its own node
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: nodesmith-inquiries
spec:
  policyName: nodesmith-inquiries
  validationActions: [Deny]
