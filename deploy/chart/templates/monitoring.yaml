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
