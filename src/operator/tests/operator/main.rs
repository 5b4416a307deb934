//! The pure parts are tested directly. `cluster` runs the binary against a real API server.

mod cluster;
mod executors;
mod fields;
mod fixtures;
mod lifecycle;
mod simulation;
mod submission;
mod world;
