{{- $deployment := include "nodesmith.controller" . | fromJson }}
{{- $template := $deployment.spec.template }}
{{- $_ := set $deployment.spec "replicas" .Values.controller.replicas }}
{{- $_ = merge $template.metadata.labels $deployment.metadata.labels }}
{{- $_ = set (first (first $template.spec.containers).ports) "containerPort" .Values.controller.metricsPort }}
{{- include "nodesmith.completePod" (list . $template.spec) }}
{{- toYaml $deployment }}
