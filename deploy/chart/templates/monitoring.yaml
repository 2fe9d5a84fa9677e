{{- if .Values.alerts.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: nodesmith
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "nodesmith.labels" . | fromYaml | merge (deepCopy .Values.alerts.labels) | toYaml | nindent 4 }}
spec:
  {{- .Files.Get "alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .Values.podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: nodesmith-controller
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "nodesmith.labels" . | fromYaml | merge (deepCopy .Values.podMonitor.labels) | toYaml | nindent 4 }}
spec:
  selector:
    {{- (include "nodesmith.controller" . | fromJson).spec.selector | toYaml | nindent 4 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- /* `helm upgrade --reuse-values` from a release without it has no such value. */}}
{{- $dashboard := .Values.dashboard | default dict }}
{{- if $dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: nodesmith-dashboard
  namespace: {{ $dashboard.namespace | default .Release.Namespace | quote }}
  labels:
    {{- include "nodesmith.labels" . | fromYaml | merge (deepCopy ($dashboard.labels | default dict)) | toYaml | nindent 4 }}
  annotations:
    {{- $dashboard.annotations | default dict | toYaml | nindent 4 }}
data:
  nodesmith.json: |
    {{- .Files.Get "dashboard.json" | trim | nindent 4 }}
{{- end }}
