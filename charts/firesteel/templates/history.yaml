{{- $history := .Values.history }}
{{- if $history.enable }}
{{- $name := printf "%s-history" (include "firesteel.fullname" .) }}
{{- $namespace := $history.namespace | default .Release.Namespace }}
{{- /* Its pods have another name than the operator's, whose Deployment would select them too. */}}
{{- $selector := include "firesteel.selector" . | fromYaml }}
{{- $_ := set $selector "app.kubernetes.io/name" (printf "%s-history" (get $selector "app.kubernetes.io/name")) }}
{{- $image := .Values.engine.image }}
{{- include "firesteel.refuseCredentials" (list "history.sparkConf" $history.sparkConf) }}
apiVersion: v1
kind: ServiceAccount
{{ include "firesteel.metadata" (list . $name $namespace $history.serviceAccount.annotations) }}
automountServiceAccountToken: false
---
apiVersion: v1
kind: Service
{{ include "firesteel.metadata" (list . $name $namespace dict) }}
spec:
  selector: {{- toYaml $selector | nindent 4 }}
  ports:
    - name: http
      port: 18080
      targetPort: http
---
apiVersion: apps/v1
kind: Deployment
{{ include "firesteel.metadata" (list . $name $namespace dict) }}
spec:
  selector:
    matchLabels: {{- toYaml $selector | nindent 6 }}
  template:
    metadata:
      labels: {{- merge (dict) $selector (include "firesteel.labels" (list . $history.labels) | fromYaml) | toYaml | nindent 8 }}
      {{- with $history.annotations }}
      annotations: {{- toYaml . | nindent 8 }}
      {{- end }}
    spec:
      serviceAccountName: {{ quote $name }}
      enableServiceLinks: false
      securityContext: {{- toYaml $history.podSecurityContext | nindent 8 }}
      {{- with $image.pullSecrets }}
      imagePullSecrets: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- range $field := list "nodeSelector" "affinity" "tolerations" "priorityClassName" }}
      {{- with get $history $field }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with $history.claimName }}
      volumes:
        - name: event-logs
          persistentVolumeClaim: {claimName: {{ quote . }}, readOnly: true}
      {{- end }}
      containers:
        - name: history
          image: {{ include "firesteel.image" (list $image .Chart) | quote }}
          imagePullPolicy: {{ $image.pullPolicy }}
          args:
            - history
            - --host=0.0.0.0
            - {{ printf "--dir=%s" (include "firesteel.logDirectory" .) | toJson }}
            {{- range $key, $value := include "firesteel.settings" $history.sparkConf | fromJson }}
            - {{ printf "--conf=%s=%s" $key $value | toJson }}
            {{- end }}
          {{- with $history.credentialsSecret }}
          envFrom:
            - secretRef: {name: {{ quote . }}}
          {{- end }}
          {{- if $history.claimName }}
          volumeMounts:
            - {name: event-logs, mountPath: {{ include "firesteel.logDirectory" . }}, readOnly: true}
          {{- end }}
          ports:
            - name: http
              containerPort: 18080
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          resources: {{- toYaml $history.resources | nindent 12 }}
          securityContext: {{- toYaml $history.securityContext | nindent 12 }}
{{- end }}
