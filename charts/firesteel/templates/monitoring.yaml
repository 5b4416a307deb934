{{- $fullname := include "firesteel.fullname" . }}
{{- $metrics := .Values.prometheus.metrics }}
{{- range $part := list "podMonitor" "rules" }}
{{- if and (get $.Values.prometheus $part).create (not $metrics.enable) }}
{{- fail (printf "prometheus.%s.create needs prometheus.metrics.enable" $part) }}
{{- end }}
{{- end }}
{{- /* What the alerts and the dashboard call PREFIX_ and OPERATOR. */}}
{{- $prefix := regexReplaceAll "[-./]" (toString $metrics.prefix) "_" }}
{{- $operator := printf "namespace=%q, pod=~\"%s-.*\"" .Release.Namespace (include "firesteel.controller" .) }}

{{- with .Values.prometheus.podMonitor }}{{ if .create }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $fullname }}-podmonitor
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "firesteel.labels" (list $ .labels) | nindent 4 }}
spec:
  jobLabel: {{ quote .jobLabel }}
  selector:
    matchLabels: {{- include "firesteel.selector" $ | nindent 6 }}
  podMetricsEndpoints:
    - {{ merge (dict "port" $metrics.portName "path" $metrics.endpoint) .podMetricsEndpoint | toJson }}
{{- end }}{{ end }}

{{- with .Values.prometheus.applicationPodMonitor }}{{ if .create }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $fullname }}-applications
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "firesteel.labels" (list $ .labels) | nindent 4 }}
spec:
  namespaceSelector:
    {{- $watched := include "firesteel.watched" $ }}
    {{- if and $watched (not (include "firesteel.namespaceSelector" $)) }}
    matchNames: {{ splitList "," $watched | toJson }}
    {{- else }}
    any: true
    {{- end }}
  selector:
    matchLabels:
      sparkoperator.k8s.io/launched-by-spark-operator: "true"
  podMetricsEndpoints:
    {{- /* Each application chooses its own port and path, so they come from its pods' annotations. */}}
    - relabelings:
        - action: keep
          sourceLabels: [__meta_kubernetes_pod_annotation_prometheus_io_scrape, __meta_kubernetes_pod_container_name]
          regex: true;spark-kubernetes-(driver|executor)
        - sourceLabels: [__address__, __meta_kubernetes_pod_annotation_prometheus_io_port]
          regex: (.+):\d+;(\d+)
          replacement: $1:$2
          targetLabel: __address__
        - sourceLabels: [__meta_kubernetes_pod_annotation_prometheus_io_path]
          regex: (.+)
          targetLabel: __metrics_path__
        {{- with (.podMetricsEndpoint).relabelings }}{{ toYaml . | nindent 8 }}{{ end }}
      {{- with omit (.podMetricsEndpoint | default dict) "relabelings" }}{{ toYaml . | nindent 6 }}{{ end }}
{{- end }}{{ end }}

{{- with .Values.prometheus.rules }}{{ if .create }}
{{- $rules := . }}
{{- $text := $.Files.Get "monitoring/alerts.yaml" | replace "PREFIX_" $prefix | replace "OPERATOR" $operator }}
{{- range $limit := list "stuckSeconds" "failedApplications" "failedExecutors" }}
{{- $text = replace (snakecase $limit | upper) (get $rules $limit | int64 | toString) $text }}
{{- end }}
{{- $alerts := fromYaml $text }}
{{- range .disabled }}
{{- if not (hasKey $alerts .) }}{{ fail (printf "prometheus.rules.disabled: there is no alert %s" .) }}{{ end }}
{{- $_ := unset $alerts . }}
{{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $fullname | quote }}
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "firesteel.labels" (list $ .labels) | nindent 4 }}
spec:
  groups:
    - name: {{ $fullname | quote }}
      rules:
        {{- range $name, $alert := $alerts }}
        - {{- merge (dict "alert" $name "labels" (deepCopy ($rules.alertLabels | default dict))) $alert | toYaml | nindent 10 }}
        {{- end }}
{{- end }}{{ end }}

{{- with .Values.prometheus.dashboard }}{{ if .create }}
{{- $text := $.Files.Get "monitoring/panels.yaml" | replace "PREFIX_" $prefix | replace "OPERATOR" $operator }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $fullname }}-dashboard
  namespace: {{ .namespace | default $.Release.Namespace | quote }}
  labels: {{- include "firesteel.labels" (list $ .labels) | nindent 4 }}
data:
  {{ $.Release.Namespace }}-{{ $fullname }}.json: |
    {{- include "firesteel.dashboard" (list $ (fromYamlArray $text)) | fromYaml | toPrettyJson | nindent 4 }}
{{- end }}{{ end }}
