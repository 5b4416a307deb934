//! Typed RDDs, broadcast variables and accumulators. Applications reach them through the `firesteel` crate.
//!
//! ```text
//! Rdd<T> --> Node (a step's code and its parents) --an action--> Stage (a core Rdd) --a task--> Step --> chunks
//! ```
//!
//! Start at [`SparkContext`] and [`Rdd`]. An `Rdd<T>` forgets how it was made, so that a loop can reassign it. Rows
//! pass from step to step in chunks, and each step's loop over a chunk is compiled with the user's closure inside it.

#[cfg(panic = "abort")]
compile_error!("Firesteel needs panic = \"unwind\": a task that fails or is killed must not end its executor");

mod accumulator;
mod actions;
mod broadcast;
mod chunks;
mod closure;
mod combine;
mod context;
mod error;
mod joins;
mod node;
mod pairs;
mod partitioner;
mod rdd;
mod shuffle;
mod sort;
mod spill;
mod stage;
mod text;
mod transformations;
mod vector;
mod with;

use std::hash::Hash;

pub use accumulator::{Accumulate, Accumulator};
pub use broadcast::Broadcast;
pub use chunks::Rows;
pub use closure::Stateless;
pub use context::{SparkContext, WeakSparkContext};
pub use error::{Error, Result};
pub use firesteel_core::StorageLevel;
pub use joins::{Cogrouped, Joined};
pub use partitioner::{HashPartitioner, Partitioner, RangePartitioner};
pub use rdd::Rdd;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use with::With;

/// A row, or any other value that travels between processes. Derive `Clone`, `Serialize` and `Deserialize` to get it.
///
/// The encoding does not describe itself, so serde's `flatten`, `untagged`, `tag` and `skip_serializing_if` do not
/// work with it, nor does `serde_json::Value`.
pub trait Data: Serialize + DeserializeOwned + Clone + Send + Sync + 'static {}

impl<T: Serialize + DeserializeOwned + Clone + Send + Sync + 'static> Data for T {}

/// What rows are grouped and joined by. Its hash must depend on its value alone, and not on an address.
pub trait Key: Data + Hash + Eq {}

impl<K: Data + Hash + Eq> Key for K {}
