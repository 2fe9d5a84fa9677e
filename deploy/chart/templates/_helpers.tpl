{{- define "nodesmith.labels" -}}
app.kubernetes.io/part-of: nodesmith
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "nodesmith.controllerSelector" -}}
app.kubernetes.io/name: nodesmith-controller
app.kubernetes.io/component: controller
{{- end }}

{{- define "nodesmith.image" -}}
{{ .Values.image.repository }}:{{ .Values.image.tag }}
{{- end }}

{{/* The controller's --agent-settings. */}}
{{- define "nodesmith.agentSettings" -}}
{{- $image := dict "imagePullPolicy" .Values.image.pullPolicy "imagePullSecrets" .Values.image.pullSecrets }}
{{- merge (deepCopy .Values.agent) $image | toJson }}
{{- end }}
