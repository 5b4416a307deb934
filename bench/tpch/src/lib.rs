//! TPC-H data, queries and official answers, for tests and benchmarks.
