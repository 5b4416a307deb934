{{- define "firesteel.fullname" -}}
{{ .Values.fullnameOverride | default .Release.Name | trunc 52 | trimSuffix "-" }}
{{- end }}

{{- define "firesteel.controller" -}}
{{ include "firesteel.fullname" . }}-controller
{{- end }}

{{- define "firesteel.controllerAccount" -}}
{{ .Values.controller.serviceAccount.name | default (include "firesteel.controller" .) }}
{{- end }}

{{/* The account of Apache Spark's drivers, named as Kubeflow's chart would, because manifests name it. */}}
{{- define "firesteel.sparkAccount" -}}
{{- $name := .Values.nameOverride | default "spark-operator" }}
{{- $prefix := .Values.fullnameOverride | default (contains $name .Release.Name | ternary .Release.Name "spark-operator") }}
{{- .Values.spark.serviceAccount.name | default (printf "%s-spark" $prefix) }}
{{- end }}

{{- define "firesteel.nativeAccount" -}}
{{- $fullname := include "firesteel.fullname" . }}
{{- $isTaken := eq (printf "%s-spark" $fullname) (include "firesteel.sparkAccount" .) }}
{{- .Values.engine.serviceAccount.name | default (printf "%s-%s" $fullname (ternary "native" "spark" $isTaken)) }}
{{- end }}

{{- define "firesteel.selector" -}}
app.kubernetes.io/name: {{ .Values.nameOverride | default "firesteel" | quote }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{/* Takes (list ROOT EXTRA_LABELS). Those that the Deployment selects by cannot be overridden. */}}
{{- define "firesteel.labels" -}}
{{- $root := first . }}
{{- $version := dict "app.kubernetes.io/version" $root.Chart.AppVersion }}
{{- $selector := include "firesteel.selector" $root | fromYaml }}
{{- merge $selector (last . | default dict) ($root.Values.commonLabels | default dict) $version | toYaml }}
{{- end }}

{{/* Takes (list ROOT NAME NAMESPACE ANNOTATIONS). An empty namespace is for an object of the whole cluster. */}}
{{- define "firesteel.metadata" -}}
metadata:
  name: {{ index . 1 | quote }}
  {{- with index . 2 }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "firesteel.labels" (list (first .) dict) | nindent 4 }}
  {{- with index . 3 }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{/*
A role and its binding, but for the role's rules, which must follow.
Takes (list ROOT NAME NAMESPACE ANNOTATIONS ACCOUNT ACCOUNT_NAMESPACE).
*/}}
{{- define "firesteel.grant" -}}
{{- $kind := empty (index . 2) | ternary "ClusterRole" "Role" -}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
{{ include "firesteel.metadata" . }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ index . 1 | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ index . 4 | quote }}
    namespace: {{ index . 5 | quote }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
{{ include "firesteel.metadata" . }}
{{- end }}

{{/* Takes (list IMAGE_VALUES CHART). */}}
{{- define "firesteel.image" -}}
{{- $image := first . -}}
{{ list $image.registry $image.repository | compact | join "/" }}:{{ $image.tag | default (last .).AppVersion }}
{{- end }}

{{/* A values file for Kubeflow's chart may name Kubeflow's image, which would not understand the arguments. */}}
{{- define "firesteel.operatorImage" -}}
{{- $image := .Values.image }}
{{- if contains "kubeflow/spark-operator" $image.repository }}
{{- $isPublic := has $image.registry (list "ghcr.io" "docker.io") }}
{{- $image = dict "registry" (ternary .Values.engine.image.registry $image.registry $isPublic) "repository" "firesteel-operator" }}
{{- end }}
{{- include "firesteel.image" (list $image .Chart) }}
{{- end }}

{{/* The namespaces that are named, as JSON. The default list gives way to a selector, which it would make pointless. */}}
{{- define "firesteel.namespaces" -}}
{{- $names := .Values.spark.jobNamespaces | default list | uniq }}
{{- if and .Values.spark.jobNamespaceSelector (deepEqual $names (list "" "default")) }}
{{- $names = compact $names }}
{{- end }}
{{- toJson $names }}
{{- end }}

{{/* The same, separated by commas. It is empty if they include all namespaces. */}}
{{- define "firesteel.watched" -}}
{{- $names := include "firesteel.namespaces" . | fromJsonArray }}
{{- if not (has "" $names) }}{{ join "," $names }}{{ end }}
{{- end }}

{{/* The selector of further namespaces, unless all are watched anyway. */}}
{{- define "firesteel.namespaceSelector" -}}
{{- if not (has "" (include "firesteel.namespaces" . | fromJsonArray)) }}
{{- .Values.spark.jobNamespaceSelector | default "" }}
{{- end }}
{{- end }}

{{/* Kubeflow puts the default time to live behind a gate. Nothing is deleted where a values file closes it. */}}
{{- define "firesteel.timeToLive" -}}
{{- $seconds := int64 .Values.controller.defaultTimeToLiveSeconds }}
{{- range .Values.controller.featureGates }}
{{- if and (eq .name "DefaultTimeToLive") (not .enabled) }}{{ $seconds = 0 }}{{ end }}
{{- end }}
{{- $seconds }}
{{- end }}

{{/*
"true" if a service account exists and is not this release's, as when Kubeflow's release still has it.
Takes (list ROOT NAME NAMESPACE).
*/}}
{{- define "firesteel.isForeignAccount" -}}
{{- $release := (first .).Release }}
{{- with lookup "v1" "ServiceAccount" (last .) (index . 1) }}
{{- $annotations := .metadata.annotations | default dict }}
{{- $owner := list (get $annotations "meta.helm.sh/release-namespace") (get $annotations "meta.helm.sh/release-name") }}
{{- if not (deepEqual $owner (list $release.Namespace $release.Name)) }}true{{ end }}
{{- end }}
{{- end }}
