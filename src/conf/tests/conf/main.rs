//! Tests of `firesteel-conf`.
