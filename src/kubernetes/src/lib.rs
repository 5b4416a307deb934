//! The cluster manager that runs executors as Kubernetes pods.
