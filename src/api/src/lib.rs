//! The SparkApplication resource, with its names, labels and resource arithmetic.
