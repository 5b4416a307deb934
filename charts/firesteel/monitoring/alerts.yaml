# The alerts, by name. templates/monitoring.yaml replaces the words in capitals: with the start of the metrics' names,
# the labels of the operator's pods, and the limits in prometheus.rules.
#
# A counter is new with its first application, and increase() misses what it had counted by its first scrape. So one
# that did not exist 15 minutes ago counts whole.

SparkOperatorHasNoLeader:
  expr: absent(PREFIX_spark_operator_leader{OPERATOR} == 1)
  for: 5m
  labels: {severity: critical}
  annotations:
    summary: No replica of the Spark operator leads, so no application is started or followed.
    description: See whether the operator's pods run, whether Prometheus reaches them, and what they log.

SparkApplicationStuck:
  expr: time() - max by (app_namespace, app_name, reason) (PREFIX_spark_application_stuck_since_seconds{OPERATOR}) > STUCK_SECONDS
  labels: {severity: warning}
  annotations:
    summary: "{{ $labels.app_namespace }}/{{ $labels.app_name }} is stuck: {{ $labels.reason }}."
    description: >-
      It has waited for {{ $value | humanizeDuration }}, and others there may be waiting for the same reason.
      For the cause and the cure, run: firesteel status -n {{ $labels.app_namespace }} {{ $labels.app_name }}

SparkApplicationsNotStarting:
  expr: sum by (state) (PREFIX_spark_application_state{OPERATOR, state=~"NEW|SUBMISSION_FAILED"}) > 0
  for: STUCK_SECONDSs
  labels: {severity: warning}
  annotations:
    summary: "Spark applications have no driver pod: {{ $value }} are {{ $labels.state }}."
    description: The cluster refuses their pods, or the operator is behind. `kubectl get sparkapp -A` shows which.

SparkApplicationsFailing:
  expr: |
    sum(
      (PREFIX_spark_application_failure_count{OPERATOR} unless PREFIX_spark_application_failure_count offset 15m)
      or increase(PREFIX_spark_application_failure_count{OPERATOR}[15m])
    ) >= FAILED_APPLICATIONS
  labels: {severity: warning}
  annotations:
    summary: 'Spark applications have failed: {{ $value | printf "%.0f" }} in the last 15 minutes.'
    description: "`kubectl get sparkapp -A` shows which, and `firesteel status` says why."

SparkExecutorsFailing:
  expr: |
    sum(
      (PREFIX_spark_executor_failure_count{OPERATOR} unless PREFIX_spark_executor_failure_count offset 15m)
      or increase(PREFIX_spark_executor_failure_count{OPERATOR}[15m])
    ) >= FAILED_EXECUTORS
  labels: {severity: warning}
  annotations:
    summary: 'Spark executors have failed: {{ $value | printf "%.0f" }} in the last 15 minutes.'
    description: They may be out of memory, or their nodes may be going. Their drivers' logs give each reason.
