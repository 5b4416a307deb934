{{- $metrics := .Values.prometheus.metrics }}
{{- with .Values.prometheus.podMonitor }}
{{- if .create }}
{{- if not $metrics.enable }}
{{- fail "prometheus.podMonitor.create needs prometheus.metrics.enable" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ include "firesteel.fullname" $ }}-podmonitor
  namespace: {{ $.Release.Namespace | quote }}
  labels: {{- include "firesteel.labels" (list $ .labels) | nindent 4 }}
spec:
  jobLabel: {{ quote .jobLabel }}
  selector:
    matchLabels: {{- include "firesteel.selector" $ | nindent 6 }}
  podMetricsEndpoints:
    - {{ merge (dict "port" $metrics.portName "path" $metrics.endpoint) .podMetricsEndpoint | toJson }}
{{- end }}
{{- end }}
