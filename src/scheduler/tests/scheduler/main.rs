//! The schedulers, driven event by event.

mod commits;
mod driver;
mod jobs;
mod recovery;
mod simulation;
mod tasks;
