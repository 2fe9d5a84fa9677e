{{- /*
Helm refuses to take over a namespace that someone else has made, so only those are here that are missing or that this
release made. Helm 3 also fails on the one that its own --create-namespace has just made.
*/}}
{{- if .Values.createNamespaces }}
{{- range $name := append (.Values.inputNamespaces | default list) .Release.Namespace | uniq }}
{{- $found := lookup "v1" "Namespace" "" $name }}
{{- $notes := dig "metadata" "annotations" dict $found }}
{{- $maker := list (get $notes "meta.helm.sh/release-namespace") (get $notes "meta.helm.sh/release-name") }}
{{- $isHome := eq $name $.Release.Namespace }}
{{- $canMake := or (not $isHome) (semverCompare ">=4.0.0-0" $.Capabilities.HelmVersion.Version) }}
{{- if or (and (not $found) $canMake) (deepEqual $maker (list $.Release.Namespace $.Release.Name)) }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: {{ quote $name }}
  annotations:
    helm.sh/resource-policy: keep
  {{- if $isHome }}
  labels:
    pod-security.kubernetes.io/enforce: privileged
    pod-security.kubernetes.io/warn: privileged
  {{- end }}
{{- end }}
{{- end }}
{{- end }}
