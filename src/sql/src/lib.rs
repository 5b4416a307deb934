//! Spark SQL: parser, analyzer, functions, data sources and stage planner.
