//! Tests of `firesteel-conf`.

mod entries;
mod properties;
mod units;
