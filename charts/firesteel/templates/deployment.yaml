{{- $controller := .Values.controller }}
{{- $election := $controller.leaderElection }}
{{- $metrics := .Values.prometheus.metrics }}
{{- $name := include "firesteel.controller" . }}
{{- $selector := include "firesteel.selector" . | fromYaml }}
{{- if and (gt (int $controller.replicas) 1) (not $election.enable) }}
{{- fail "controller.replicas above 1 needs controller.leaderElection.enable" }}
{{- end }}
{{- $annotations := $controller.deploymentAnnotations | default dict | deepCopy }}
{{- with include "firesteel.ignored" . | trim }}
{{- $_ := set $annotations "sparkoperator.k8s.io/ignored-values" . }}
{{- end }}
{{- $podAnnotations := $controller.annotations | default dict | deepCopy }}
{{- if $metrics.enable }}
{{- $scrape := dict "prometheus.io/scrape" "true" "prometheus.io/port" (toString $metrics.port) "prometheus.io/path" $metrics.endpoint }}
{{- $_ := merge $podAnnotations $scrape }}
{{- end }}
{{- /* Kubeflow's chart declares a volume named tmp, which values files mount without declaring it. */}}
{{- $volumes := dict }}
{{- range $controller.volumeMounts }}
{{- if eq .name "tmp" }}{{ $_ := set $volumes "tmp" (dict "name" "tmp" "emptyDir" dict) }}{{ end }}
{{- end }}
{{- range $controller.volumes }}{{ $_ := set $volumes .name . }}{{ end }}
apiVersion: apps/v1
kind: Deployment
{{ include "firesteel.metadata" (list . $name .Release.Namespace $annotations) }}
spec:
  replicas: {{ $controller.replicas }}
  revisionHistoryLimit: {{ $controller.revisionHistoryLimit }}
  strategy:
    {{- if $election.enable }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}
    {{- else }}
    # Two operators must not overlap.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- include "firesteel.labels" (list . $controller.labels) | nindent 8 }}
      {{- with $podAnnotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ include "firesteel.controllerAccount" . | quote }}
      automountServiceAccountToken: {{ $controller.serviceAccount.automountServiceAccountToken }}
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
      {{- if kindIs "bool" $controller.hostUsers }}
      hostUsers: {{ $controller.hostUsers }}
      {{- end }}
      {{- with $controller.topologySpreadConstraints }}
      topologySpreadConstraints:
        {{- range . }}
        - {{ set (deepCopy .) "labelSelector" (dict "matchLabels" $selector) | toJson }}
        {{- end }}
      {{- end }}
      {{- with $volumes }}
      volumes:
        {{- range . }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
      containers:
        - name: operator
          image: {{ include "firesteel.operatorImage" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            {{- range $flag, $value := include "firesteel.flags" . | fromYaml }}
            {{- if eq $flag "Error" }}{{ fail $value }}{{ end }}
            {{- if $value }}
            - {{ printf "--%s=%s" $flag $value | toJson }}
            {{- end }}
            {{- end }}
          env:
            - name: RUST_LOG
              {{- /* Kubeflow's levels include numbers, for more detail than info. */}}
              value: {{ gt (int $controller.logLevel) 0 | ternary "debug" $controller.logLevel | quote }}
            {{- with $controller.env }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          {{- range $field := list "envFrom" "volumeMounts" }}
          {{- with get $controller $field }}
          {{ $field }}: {{ toJson . }}
          {{- end }}
          {{- end }}
          ports:
            - name: health
              containerPort: 8081
            {{- if $metrics.enable }}
            - name: {{ $metrics.portName | quote }}
              containerPort: {{ $metrics.port }}
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{- toYaml $controller.resources | nindent 12 }}
          securityContext: {{- toYaml $controller.securityContext | nindent 12 }}
        {{- with $controller.sidecars }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- if $controller.podDisruptionBudget.enable }}
{{- if le (int $controller.replicas) 1 }}
{{- fail "controller.podDisruptionBudget.enable needs controller.replicas above 1, or it would block every drain" }}
{{- end }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
{{ include "firesteel.metadata" (list . (printf "%s-pdb" $name) .Release.Namespace dict) }}
spec:
  minAvailable: {{ $controller.podDisruptionBudget.minAvailable }}
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
{{- end }}
