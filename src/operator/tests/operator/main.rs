//! The pure parts are tested directly. `cluster` runs the binary against a real API server.

mod addons;
mod cluster;
mod cures;
mod executors;
mod fields;
mod fixtures;
mod jvm;
mod kubeflow;
mod lifecycle;
mod migration;
mod native;
mod scheduled;
mod simulation;
mod submission;
mod waiting;
mod world;
