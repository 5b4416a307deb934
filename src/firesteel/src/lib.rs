//! Spark applications on Kubernetes, on a native engine.
