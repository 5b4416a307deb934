{{- $controller := .Values.controller }}
{{- $name := include "firesteel.controller" . }}
{{- $account := include "firesteel.controllerAccount" . }}
{{- if $controller.serviceAccount.create }}
apiVersion: v1
kind: ServiceAccount
{{ include "firesteel.metadata" (list . $account .Release.Namespace $controller.serviceAccount.annotations) }}
automountServiceAccountToken: {{ $controller.serviceAccount.automountServiceAccountToken }}
{{- end }}
{{- if $controller.rbac.create }}
{{- $selector := include "firesteel.namespaceSelector" . }}
{{- /* With nothing to split there is one empty name, which stands for the whole cluster. */}}
{{- range $namespace := empty $selector | ternary (include "firesteel.watched" .) "" | splitList "," }}
{{ include "firesteel.grant" (list $ $name $namespace $controller.rbac.annotations $account $.Release.Namespace) }}
rules:
  # Creating is for schedules, deleting for timeToLiveSeconds, and patching stores the default number of executors.
  - apiGroups: [sparkoperator.k8s.io]
    resources: [sparkapplications]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [sparkoperator.k8s.io]
    resources: [scheduledsparkapplications, sparkconnects]
    verbs: [get, list, watch]
  # An owner reference with blockOwnerDeletion takes the right to update the owner's finalizers.
  - apiGroups: [sparkoperator.k8s.io]
    resources:
      - sparkapplications/status
      - sparkapplications/finalizers
      - scheduledsparkapplications/status
      - scheduledsparkapplications/finalizers
      - sparkconnects/status
      - sparkconnects/finalizers
    verbs: [update]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, delete]
  # One for each attempt. The operator never reads a Secret.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get, create, delete]
  # A SparkConnect's Service follows edits in place, so that its address stays.
  - apiGroups: [""]
    resources: [services]
    verbs: [get, create, update, delete]
  # An application's driverIngressOptions need these even without controller.uiIngress.
  - apiGroups: [networking.k8s.io]
    resources: [ingresses]
    verbs: [get, create, delete]
  # Only a pod's events tell why a volume cannot be mounted.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, list]
  {{- if $controller.driverPodDisruptionBudget.enable }}
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, create, delete]
  {{- end }}
  {{- if $controller.batchScheduler.enable }}
  - apiGroups: [scheduling.volcano.sh, scheduling.x-k8s.io]
    resources: [podgroups]
    verbs: [get, create, delete]
  {{- end }}
  {{- if $selector }}
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [list, watch]
  {{- end }}
  {{- if $.Values.spark.serviceAccount.createPerApplication }}
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [create]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles, rolebindings]
    verbs: [create]
  {{- end }}
{{- end }}
{{- if $controller.leaderElection.enable }}
{{- $lock := printf "%s-lock" $name }}
{{ include "firesteel.grant" (list . $lock .Release.Namespace $controller.rbac.annotations $account .Release.Namespace) }}
rules:
  # RBAC cannot limit creation to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [{{ quote $lock }}]
    verbs: [get, list, watch, update]
{{- end }}
{{- end }}
