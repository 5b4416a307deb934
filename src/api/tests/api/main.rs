//! Tests of `firesteel-api`.
