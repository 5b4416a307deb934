//! The `SparkApplication` resource, with its names, labels and resource arithmetic.

pub mod labels;
pub mod names;
