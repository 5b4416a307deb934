//! Tests of `firesteel-operator`.
