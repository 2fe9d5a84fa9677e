{{- range $file := list "agent-policy.yaml" "agent-rbac.yaml" "controller-rbac.yaml" }}
{{- range include "nodesmith.objects" (list $ $file) | fromJsonArray }}
---
{{ toYaml . }}
{{- end }}
{{- end }}
