//! Spark's DAG and task schedulers, as synchronous state machines.
