{{- $spark := .Values.spark }}
{{- $fullname := include "firesteel.fullname" . }}
{{- $nativeAccount := include "firesteel.nativeAccount" . }}
{{- $sparkAccount := include "firesteel.sparkAccount" . }}
{{- range $namespace := $spark.jobNamespaces | default list | compact | uniq }}
{{- range $account := list $nativeAccount $sparkAccount | uniq }}
{{- if and $spark.serviceAccount.create (not (include "firesteel.isForeignAccount" (list $ $account $namespace))) }}
---
apiVersion: v1
kind: ServiceAccount
{{ include "firesteel.metadata" (list $ $account $namespace $spark.serviceAccount.annotations) }}
automountServiceAccountToken: {{ $spark.serviceAccount.automountServiceAccountToken }}
{{- end }}
{{- end }}
{{- if $spark.rbac.create }}
{{ include "firesteel.grant" (list $ (printf "%s-native" $fullname) $namespace $spark.rbac.annotations $nativeAccount $namespace) }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  # To say why an executor pod was refused. A driver also runs without it.
  - apiGroups: [""]
    resources: [events]
    verbs: [create]
{{ include "firesteel.grant" (list $ (printf "%s-apache-spark" $fullname) $namespace $spark.rbac.annotations $sparkAccount $namespace) }}
rules:
  # Spark labels an executor that it decommissions, and at the end deletes what it made by label.
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete, deletecollection]
  # The executors' settings and their on-demand claims. Spark deletes the driver's Service too.
  - apiGroups: [""]
    resources: [configmaps, persistentvolumeclaims, services]
    verbs: [get, list, create, patch, delete, deletecollection]
{{- end }}
{{- end }}
