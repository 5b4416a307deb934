//! Tests of `firesteel-kubernetes`.
