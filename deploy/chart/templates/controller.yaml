apiVersion: apps/v1
kind: Deployment
metadata:
  name: nodesmith-controller
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "nodesmith.labels" . | nindent 4 }}
    {{- include "nodesmith.controllerSelector" . | nindent 4 }}
spec:
  replicas: {{ .Values.controller.replicas }}
  # A further pod may find no node where its port is free.
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels:
      {{- include "nodesmith.controllerSelector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "nodesmith.labels" . | nindent 8 }}
        {{- include "nodesmith.controllerSelector" . | nindent 8 }}
    spec:
      serviceAccountName: nodesmith-controller
      # The CNI may need what a profile installs.
      hostNetwork: true
      enableServiceLinks: false
      priorityClassName: {{ .Values.controller.priorityClassName | quote }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.controller.nodeSelector }}
      {{- with .Values.controller.affinity }}
      affinity: {{ toJson . }}
      {{- end }}
      tolerations:
        - {key: nodesmith.dev/startup, operator: Exists}
        - {key: node.kubernetes.io/not-ready, operator: Exists}
        - {key: node.kubernetes.io/network-unavailable, operator: Exists}
        - {key: node-role.kubernetes.io/control-plane, operator: Exists}
        {{- range .Values.controller.tolerations }}
        - {{ toJson . }}
        {{- end }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ include "nodesmith.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - controller
            - --image
            - {{ include "nodesmith.image" . | quote }}
            - --namespace
            - {{ .Release.Namespace | quote }}
            {{- range .Values.inputNamespaces | default list | uniq }}
            - --input-namespace
            - {{ quote . }}
            {{- end }}
            - --service-account
            - nodesmith-agent
            - --agent-settings
            {{- /* A $(NAME) in them is for the agent's pod to expand, not for this one. */}}
            - {{ include "nodesmith.agentSettings" . | replace "$" "$$" | quote }}
            - --metrics-address
            - ":{{ .Values.controller.metricsPort }}"
            {{- with .Values.apiServer }}
            - --api-server
            - {{ quote . }}
            {{- end }}
          {{- with .Values.controller.env }}
          env: {{ toJson . }}
          {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .Values.controller.metricsPort }}}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          resources: {{ toJson .Values.controller.resources }}
