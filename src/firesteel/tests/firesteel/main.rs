//! Tests of `firesteel`.
