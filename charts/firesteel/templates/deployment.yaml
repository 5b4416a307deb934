{{- $controller := .Values.controller }}
{{- if gt (int $controller.replicas) 1 }}
{{- fail "controller.replicas must be 1: the operator has no leader election" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "firesteel.controller" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "firesteel.labels" . | nindent 4 }}
spec:
  # There is no leader election, so two operators must not overlap.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels: {{- include "firesteel.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "firesteel.labels" . | nindent 8 }}
        {{- with $controller.labels }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
      {{- with $controller.annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "firesteel.controllerAccount" . }}
      enableServiceLinks: false
      securityContext: {{- toYaml $controller.podSecurityContext | nindent 8 }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "nodeSelector" "affinity" "tolerations" "priorityClassName" }}
      {{- with get $controller $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "firesteel.image" (list .Values.image .Chart) | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - --health-probe-port=8081
            - --workers={{ $controller.workers }}
            - --engine-image={{ include "firesteel.image" (list .Values.engine.image .Chart) }}
            - --engine-image-pull-policy={{ .Values.engine.image.pullPolicy }}
            {{- range .Values.engine.image.pullSecrets }}
            - --engine-image-pull-secrets={{ .name }}
            {{- end }}
            - --driver-service-account={{ include "firesteel.sparkAccount" . }}
            {{- with include "firesteel.watched" . }}
            - --namespaces={{ . }}
            {{- end }}
          env:
            - name: RUST_LOG
              value: {{ $controller.logLevel | quote }}
            {{- with $controller.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- with $controller.envFrom }}
          envFrom: {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: health
              containerPort: 8081
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{- toYaml $controller.resources | nindent 12 }}
          securityContext: {{- toYaml $controller.securityContext | nindent 12 }}
