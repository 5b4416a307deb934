//! SparkContext, SparkEnv, executors and the cluster manager interface.
