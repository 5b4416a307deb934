//! The one library that a Spark application in Rust depends on.

pub use firesteel_conf::{self as conf, SparkConf};
pub use firesteel_core::{SparkContext, SparkContextBuilder, StartError, run_executor};
#[cfg(feature = "sql")]
pub use firesteel_sql::{self as sql, SparkSession};

/// A builder of a [`SparkContext`] that knows all of Firesteel's masters, `k8s://` included.
pub fn context_builder(conf: &SparkConf) -> SparkContextBuilder {
    SparkContext::builder(conf).cluster_manager(firesteel_kubernetes::KubernetesClusterManager::new())
}
