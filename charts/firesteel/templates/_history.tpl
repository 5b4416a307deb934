{{/* Where the history server and drivers find the event logs. */}}
{{- define "firesteel.logDirectory" -}}
{{- with .Values.history }}
{{- if eq (empty .claimName) (empty .bucket) }}{{ fail "history needs one of history.claimName and history.bucket" }}{{ end }}
{{- if and .bucket (not (contains "://" .bucket)) }}{{ fail "history.bucket must be a URL, such as s3a://logs/spark" }}{{ end }}
{{- .bucket | default "/var/spark-events" }}
{{- end }}
{{- end }}

{{/* A map of Spark settings as JSON, with every value as text. Helm would print a large number with an exponent. */}}
{{- define "firesteel.settings" -}}
{{- $texts := dict }}
{{- range $key, $value := . }}
{{- if kindIs "map" $value }}{{ fail (printf "the setting %s needs a value: with --set, write its dots as \\." $key) }}{{ end }}
{{- $_ := set $texts $key (kindIs "string" $value | ternary $value (toJson $value)) }}
{{- end }}
{{- toJson $texts }}
{{- end }}

{{/* Takes (list NAME SETTINGS). These settings become a container's arguments, which anybody may see. */}}
{{- define "firesteel.refuseCredentials" -}}
{{- range $key, $_ := last . }}
{{- if regexMatch `(?i)^spark\.(hadoop|kubernetes\.driverEnv|executorEnv)\..*(secret|password|[._]key(\.|$)|[._]token$|\.sas\.)` $key }}
{{- fail (printf "%s must not hold the credential %s: keep it in a Secret" (first $) $key) }}
{{- end }}
{{- end }}
{{- end }}

{{/* The settings by which a driver logs where the history server reads, as JSON. */}}
{{- define "firesteel.eventLogConf" -}}
{{- $own := .Values.history.applications.sparkConf | default dict }}
{{- include "firesteel.refuseCredentials" (list "history.applications.sparkConf" $own) }}
{{- $dir := include "firesteel.logDirectory" . }}
{{- $conf := dict "spark.eventLog.enabled" "true" "spark.eventLog.dir" $dir }}
{{- with .Values.history.claimName }}
{{- $volume := "spark.kubernetes.driver.volumes.persistentVolumeClaim.event-logs" }}
{{- $_ := set $conf (print $volume ".options.claimName") . }}
{{- $_ := set $conf (print $volume ".mount.path") $dir }}
{{- end }}
{{- merge (include "firesteel.settings" $own | fromJson) $conf | toJson }}
{{- end }}
