//! Tests of `firesteel-kubernetes`. Those in `manager` need an API server: run them under `e2e/apiserver`.

mod allocator;
mod application;
mod client_mode;
mod cluster;
mod manager;
mod pods;
mod scenarios;
mod simulation;
