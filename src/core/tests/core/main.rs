//! Tests of `firesteel-core`.
