//! SparkConf, typed configuration entries and properties files.
