//! Tests of `firesteel-tpch`.
