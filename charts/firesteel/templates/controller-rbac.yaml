{{- if .Values.controller.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "firesteel.controllerAccount" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "firesteel.labels" . | nindent 4 }}
  {{- with .Values.controller.serviceAccount.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
{{- if .Values.controller.rbac.create }}
{{- /* With nothing to split there is one empty name, which stands for the whole cluster. */}}
{{- range $namespace := include "firesteel.watched" . | splitList "," }}
{{- $kind := empty $namespace | ternary "ClusterRole" "Role" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ include "firesteel.controller" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "firesteel.labels" $ | nindent 4 }}
rules:
  # Deleting is for timeToLiveSeconds.
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [list, watch, delete]
  # An owner reference with blockOwnerDeletion takes the right to update the owner's finalizers.
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications/status, sparkapplications/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  # One for each attempt. The operator never reads a Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
  # Only a pod's events tell why a volume cannot be mounted.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list]
  {{- if $.Values.spark.serviceAccount.createPerApplication }}
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [create]
  {{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ include "firesteel.controller" $ }}
  {{- with $namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "firesteel.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ include "firesteel.controller" $ }}
subjects:
  - kind: ServiceAccount
    name: {{ include "firesteel.controllerAccount" $ }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
{{- end }}
