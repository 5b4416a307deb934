//! The schedulers, driven event by event.

mod allocation;
mod blame;
mod commits;
mod driver;
mod exclusion;
mod jobs;
mod locality;
mod pools;
mod recovery;
mod speculation;
mod tasks;
