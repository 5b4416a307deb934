//! Tests of `firesteel-scheduler`.
