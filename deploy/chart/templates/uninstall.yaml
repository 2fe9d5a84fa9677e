{{- /*
Before Helm deletes the controller, one Job deletes the release's pools and waits for them to go. Afterwards, another
removes what the controller made for other profiles. Each has an account of its own, which exists only meanwhile: older
releases of Argo CD do not know an object that is for two hooks.
*/}}
{{- define "nodesmith.uninstallMetadata" -}}
name: nodesmith-{{ last . }}
labels:
  {{- include "nodesmith.labels" (first .) | nindent 2 }}
annotations:
  helm.sh/hook: {{ last . }}
  helm.sh/hook-weight: "-1"
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- range $event := list "pre-delete" "post-delete" }}
{{- $metadata := include "nodesmith.uninstallMetadata" (list $ $event) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  namespace: {{ $.Release.Namespace | quote }}
  {{- $metadata | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  {{- $metadata | nindent 2 }}
rules:
  - {apiGroups: [nodesmith.dev], resources: [nodeprofiles], verbs: [list, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  {{- $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodesmith-{{ $event }}}
subjects:
  - {kind: ServiceAccount, name: nodesmith-{{ $event }}, namespace: {{ $.Release.Namespace | quote }}}
{{- if eq $event "post-delete" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  namespace: {{ $.Release.Namespace | quote }}
  {{- $metadata | nindent 2 }}
rules:
  - {apiGroups: [""], resources: [pods, secrets, serviceaccounts], verbs: [list, delete]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [list, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings], verbs: [list, delete]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [nodesmith-controller], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  namespace: {{ $.Release.Namespace | quote }}
  {{- $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodesmith-{{ $event }}}
subjects:
  - {kind: ServiceAccount, name: nodesmith-{{ $event }}, namespace: {{ $.Release.Namespace | quote }}}
{{- end }}
{{- $pod := (include "nodesmith.controller" $ | fromJson).spec.template.spec }}
{{- $main := pick (first $pod.containers) "securityContext" "terminationMessagePolicy" "resources" "volumeMounts" }}
{{- $timeout := dig "timeout" "4m" ($.Values.uninstall | default dict) }}
{{- $_ := set $main "name" "uninstall" }}
{{- $_ = set $main "args" (list
  "chart-hook" $event "--release" $.Release.Name "--namespace" $.Release.Namespace "--timeout" $timeout "API_SERVER_FLAG") }}
{{- $_ = set $pod "containers" (list $main) }}
{{- $_ = set $pod "restartPolicy" "Never" }}
{{- $_ = set $pod "serviceAccountName" (print "nodesmith-" $event) }}
{{- include "nodesmith.completePod" (list $ $pod) }}
{{- $_ = set $pod "tolerations" (append $pod.tolerations (dict "key" "node.kubernetes.io/unschedulable" "operator" "Exists")) }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: nodesmith-{{ $event }}
  namespace: {{ $.Release.Namespace | quote }}
  labels:
    {{- include "nodesmith.labels" $ | nindent 4 }}
  annotations:
    helm.sh/hook: {{ $event }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        {{- include "nodesmith.labels" $ | nindent 8 }}
        # The controller's drains spare it.
        app.kubernetes.io/component: uninstall
    spec:
      {{- toYaml $pod | nindent 6 }}
{{- end }}
