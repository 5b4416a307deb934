//! Tests of `firesteel-sql`.
