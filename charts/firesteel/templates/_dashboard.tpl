{{/* Grafana's model of the dashboard, as YAML. Takes (list ROOT PANELS), and puts three panels in each row. */}}
{{- define "firesteel.dashboard" -}}
{{- $release := printf "%s/%s" (first .).Release.Namespace (include "firesteel.fullname" (first .)) -}}
title: Firesteel ({{ $release }})
uid: firesteel-{{ sha256sum $release | trunc 12 }}
tags: [spark]
schemaVersion: 39
refresh: 30s
time: {from: now-3h, to: now}
templating:
  list:
    - {name: datasource, label: Data source, type: datasource, query: prometheus}
    - name: application
      label: Application
      type: query
      datasource: &source {type: prometheus, uid: "${datasource}"}
      query: label_values(firesteel_tasks_active, application_name)
      refresh: 2
      multi: true
      includeAll: true
      allValue: .*
      current: {text: All, value: $__all}
panels:
  {{- range $index, $panel := last . }}
  - id: {{ add1 $index }}
    type: timeseries
    title: {{ quote .title }}
    datasource: *source
    gridPos: {x: {{ mod $index 3 | mul 8 }}, "y": {{ div $index 3 | mul 8 }}, w: 8, h: 8}
    fieldConfig: {defaults: {unit: {{ .unit | default "short" }}, min: 0}, overrides: []}
    targets:
      {{- range $number, $legend := keys .queries | sortAlpha }}
      - {refId: {{ printf "%c" (add 65 $number) }}, legendFormat: {{ quote $legend }}, expr: {{ get $panel.queries $legend | toJson }}}
      {{- end }}
  {{- end }}
{{- end }}
