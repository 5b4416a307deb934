{{/* The operator's flags, as a map of strings. An empty one is left out. */}}
{{- define "firesteel.flags" -}}
{{- $controller := .Values.controller }}
{{- $engine := .Values.engine.image }}
{{- $pullSecrets := list }}
{{- range $engine.pullSecrets }}{{ $pullSecrets = append $pullSecrets .name }}{{ end }}
health-probe-port: "8081"
namespaces: {{ include "firesteel.watched" . | quote }}
namespace-selector: {{ include "firesteel.namespaceSelector" . | quote }}
workers: {{ int64 $controller.workers | quote }}
engine-image: {{ include "firesteel.image" (list $engine .Chart) | quote }}
python-image: {{ include "firesteel.image" (list (merge (dict "repository" $engine.pythonRepository) $engine) .Chart) | quote }}
engine-image-pull-policy: {{ quote $engine.pullPolicy }}
engine-image-pull-secrets: {{ join "," $pullSecrets | quote }}
driver-service-account: {{ include "firesteel.nativeAccount" . | quote }}
max-tracked-executor-per-app: {{ $controller.maxTrackedExecutorPerApp | default 1000 | int64 | quote }}
default-time-to-live-seconds: {{ include "firesteel.timeToLive" . | quote }}
scheduled-spark-application-timestamp-precision: {{ quote $controller.scheduledSparkApplicationTimestampPrecision }}
enable-ui-service: {{ quote $controller.uiService.enable }}
enable-driver-pdb: {{ quote $controller.driverPodDisruptionBudget.enable }}
{{- if .Values.history.applications.enable }}
event-log-conf: {{ include "firesteel.eventLogConf" . | quote }}
{{- end }}
{{- with $controller.uiIngress }}{{ if .enable }}
ingress-url-format: {{ quote .urlFormat }}
ingress-class-name: {{ quote .ingressClassName }}
ingress-tls: {{ with .tls }}{{ toJson . | quote }}{{ end }}
ingress-annotations: {{ with .annotations }}{{ toJson . | quote }}{{ end }}
{{- end }}{{ end }}
{{- with $controller.batchScheduler }}{{ if .enable }}
enable-batch-scheduler: "true"
default-batch-scheduler: {{ quote .default }}
kube-scheduler-names: {{ join "," .kubeSchedulerNames | quote }}
{{- end }}{{ end }}
{{- with $controller.leaderElection }}{{ if .enable }}
leader-election: "true"
leader-election-lock-name: {{ printf "%s-lock" (include "firesteel.controller" $) | quote }}
leader-election-lock-namespace: {{ quote $.Release.Namespace }}
leader-election-lease-duration: {{ quote .leaseDuration }}
leader-election-renew-deadline: {{ quote .renewDeadline }}
leader-election-retry-period: {{ quote .retryPeriod }}
{{- end }}{{ end }}
{{- with .Values.prometheus.metrics }}
enable-metrics: {{ quote .enable }}
{{- if .enable }}
metrics-port: {{ quote .port }}
metrics-endpoint: {{ quote .endpoint }}
metrics-prefix: {{ quote .prefix }}
metrics-labels: {{ join "," .labels | quote }}
metrics-job-submit-latency-buckets: {{ join "," .jobSubmitLatencyBuckets | quote }}
metrics-job-start-latency-buckets: {{ join "," .jobStartLatencyBuckets | quote }}
{{- end }}
{{- end }}
{{- end }}
