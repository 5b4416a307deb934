{{- define "firesteel.fullname" -}}
{{ .Values.fullnameOverride | default .Release.Name | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "firesteel.controller" -}}
{{ include "firesteel.fullname" . }}-controller
{{- end }}

{{- define "firesteel.controllerAccount" -}}
{{ .Values.controller.serviceAccount.name | default (include "firesteel.controller" .) }}
{{- end }}

{{- define "firesteel.sparkAccount" -}}
{{ .Values.spark.serviceAccount.name | default (printf "%s-spark" (include "firesteel.fullname" .)) }}
{{- end }}

{{- define "firesteel.selector" -}}
app.kubernetes.io/name: firesteel
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "firesteel.labels" -}}
{{ include "firesteel.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
{{- with .Values.commonLabels }}
{{ toYaml . }}
{{- end }}
{{- end }}

{{/* Takes (list IMAGE_VALUES CHART). */}}
{{- define "firesteel.image" -}}
{{- $image := first . -}}
{{ list $image.registry $image.repository | compact | join "/" }}:{{ $image.tag | default (last .).AppVersion }}
{{- end }}

{{/* The namespaces to watch, separated by commas. Empty means all. */}}
{{- define "firesteel.watched" -}}
{{- $namespaces := .Values.spark.jobNamespaces | default list -}}
{{ if not (has "" $namespaces) }}{{ $namespaces | uniq | join "," }}{{ end }}
{{- end }}
