{{/* The values that have no effect, one a line, each with the reason. */}}
{{- define "firesteel.ignored" -}}
{{- include "firesteel.ignoredBelow" (list "" .Values (.Files.Get "known-values.yaml" | fromYaml)) }}
{{- if contains "kubeflow/spark-operator" .Values.image.repository }}
image.repository, image.tag: that is Kubeflow's image, so {{ include "firesteel.operatorImage" . }} is used
{{- end }}
{{- if ((.Values.webhook).resourceQuotaEnforcement).enable }}
webhook.resourceQuotaEnforcement: a quota is enforced as each pod is created, not when the application is applied
{{- end }}
{{- range .Values.controller.featureGates }}
{{- if and .enabled (ne .name "DefaultTimeToLive") }}
controller.featureGates: there is no {{ .name }}
{{- end }}
{{- end }}
{{- if ne (include "firesteel.timeToLive" . | int64) (int64 .Values.controller.defaultTimeToLiveSeconds) }}
controller.defaultTimeToLiveSeconds: controller.featureGates turns DefaultTimeToLive off
{{- end }}
{{- if and .Values.spark.jobNamespaceSelector (has "" (include "firesteel.namespaces" . | fromJsonArray)) }}
spark.jobNamespaceSelector: "" in spark.jobNamespaces stands for all namespaces
{{- end }}
{{- end }}

{{/* Takes (list SECTION VALUES KNOWN). */}}
{{- define "firesteel.ignoredBelow" -}}
{{- $section := first . }}
{{- $known := last . }}
{{- range $key, $value := index . 1 }}
{{- $path := list $section $key | compact | join "." }}
{{- if has $key (get $known.honoured $section) }}
{{- else if hasKey $known.honoured $path }}
{{- include "firesteel.ignoredBelow" (list $path $value $known) }}
{{- else }}
{{ $path }}: {{ get $known.ignored $path | default "this chart has no such value" }}
{{- end }}
{{- end }}
{{- end }}
