# The dashboard's panels, each with its queries by their legends. Words in capitals are replaced as in alerts.yaml.

# From the operator.
- title: Unfinished applications
  queries:
    "{{state}}": sum by (state) (PREFIX_spark_application_state{OPERATOR, state!~"COMPLETED|FAILED"}) > 0
- title: Applications a minute
  queries:
    submitted: 60 * sum(rate(PREFIX_spark_application_submit_count{OPERATOR}[$__rate_interval]))
    refused: 60 * sum(rate(PREFIX_spark_application_failed_submission_count{OPERATOR}[$__rate_interval]))
    completed: 60 * sum(rate(PREFIX_spark_application_success_count{OPERATOR}[$__rate_interval]))
    failed: 60 * sum(rate(PREFIX_spark_application_failure_count{OPERATOR}[$__rate_interval]))
- title: Stuck for
  unit: s
  queries:
    "{{app_namespace}}/{{app_name}}: {{reason}}": time() - PREFIX_spark_application_stuck_since_seconds{OPERATOR}
- title: Executors
  queries:
    running: sum(PREFIX_spark_executor_running_count{OPERATOR})
    failed a minute: 60 * sum(rate(PREFIX_spark_executor_failure_count{OPERATOR}[$__rate_interval]))
- title: Mean times over 15 minutes
  unit: s
  queries:
    creation to start: >-
      sum(rate(PREFIX_spark_application_start_latency_seconds_sum{OPERATOR}[15m]))
      / sum(rate(PREFIX_spark_application_start_latency_seconds_count{OPERATOR}[15m]))
    successful run: >-
      sum(rate(PREFIX_spark_application_success_execution_time_seconds_sum{OPERATOR}[15m]))
      / sum(rate(PREFIX_spark_application_success_execution_time_seconds_count{OPERATOR}[15m]))
- title: Operator replicas
  queries:
    leading: sum(PREFIX_spark_operator_leader{OPERATOR})
    all: count(PREFIX_spark_operator_leader{OPERATOR})

# From native drivers.
- title: Running tasks
  queries:
    "{{application_name}}": sum by (application_name) (firesteel_tasks_active{application_name=~"$application"})
    "{{application_name}} slots": sum by (application_name) (firesteel_executor_slots{application_name=~"$application"})
- title: Tasks a second
  queries:
    "{{application_name}}": >-
      sum by (application_name) (rate(metrics_executor_completedTasks_total{application_name=~"$application"}[$__rate_interval]))
    "{{application_name}} failed": >-
      sum by (application_name) (rate(metrics_executor_failedTasks_total{application_name=~"$application"}[$__rate_interval]))
- title: Shuffle
  unit: Bps
  queries:
    "{{application_name}} read": >-
      sum by (application_name) (rate(metrics_executor_totalShuffleRead_bytes_total{application_name=~"$application"}[$__rate_interval]))
    "{{application_name}} written": >-
      sum by (application_name) (rate(metrics_executor_totalShuffleWrite_bytes_total{application_name=~"$application"}[$__rate_interval]))
- title: Memory of the largest process
  unit: bytes
  queries:
    "{{application_name}}": max by (application_name) (firesteel_memory_resident{application_name=~"$application"})
- title: Fullest memory budget
  unit: percentunit
  queries:
    "{{application_name}}": >-
      max by (application_name) ((firesteel_memory_execution + firesteel_memory_storage)
      / firesteel_memory_budget{application_name=~"$application"})
- title: Blocks on disk
  unit: bytes
  queries:
    "{{application_name}}": sum by (application_name) (firesteel_blocks_bytesOnDisk{application_name=~"$application"})
