//! The controller that turns a SparkApplication into a driver pod.
