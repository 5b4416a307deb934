//! Tests of `firesteel-core`.

mod cache;
mod cluster;
mod elastic;
mod extensions;
mod job_control;
mod jobs;
mod listeners;
mod manual;
mod masters;
mod memory;
mod redaction;
mod registration;
mod rpc;
mod scheduling;
mod shuffle;
mod startup;
mod status;
mod support;
mod transfers;
mod web;

/// The way in for executors, which must be this same binary. In the test run itself, no driver has launched it.
#[test]
fn executor_process() {
    firesteel_core::run_executor_if_launched();
    let error = firesteel_core::run_executor().unwrap_err();
    assert_eq!(error.to_string(), "the environment variable SPARK_DRIVER_URL must be set");
}
