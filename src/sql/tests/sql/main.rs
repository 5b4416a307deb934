//! Tests of `firesteel-sql`.

mod execution;
mod formats;
mod front_end;
mod functions;
mod lake;
mod recorded;
mod support;
mod writes;

/// Not a test by itself: the tests on `local-cluster` start this binary again as their executors.
#[test]
fn executor_process() {
    firesteel_core::run_executor_if_launched();
}
