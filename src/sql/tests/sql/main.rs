//! Tests of `firesteel-sql`.

mod execution;
mod front_end;
mod functions;
mod recorded;
mod support;

/// Not a test by itself: the tests on `local-cluster` start this binary again as their executors.
#[test]
fn executor_process() {
    firesteel_core::run_executor_if_launched();
}
