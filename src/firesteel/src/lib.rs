//! The one library that a Spark application in Rust depends on.
//!
//! ```no_run
//! use firesteel::SparkSession;
//!
//! fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let spark = SparkSession::builder().app_name("squares").get_or_create()?;
//!     let squares = spark.spark_context().range(0..1000, 4).map(|n| n * n);
//!     println!("{}", squares.sum()?);
//!     Ok(())
//! }
//! ```
//!
//! Start at [`SparkSession`] and [`Rdd`]. The same binary is the driver and, from
//! [`get_or_create`](SparkSessionBuilder::get_or_create) on, each of the executors.
//!
//! | Feature | On by default | Gives |
//! |---|---|---|
//! | `sql` | yes | `SparkSession::sql`, at the cost of compiling the SQL engine |
//! | `cli` | yes | nothing to a library's user: it is what only the `firesteel` command needs, such as `protoc` |
//! | `mimalloc` | yes | the global allocator, which is much faster with rows that own memory |

#[cfg(feature = "sql")]
mod bucket;
#[doc(hidden)]
pub mod process;
mod session;

pub use firesteel_conf::{self as conf, SparkConf};
pub use firesteel_core::{
    self as core, DriverPlugin, ExecutorPlugin, JobError, ListenerEvent, PluginContext, SparkContextBuilder,
    SparkListener, StartError,
};
pub use firesteel_rdd::*;
#[cfg(feature = "sql")]
pub use firesteel_sql as sql;
pub use session::{SessionError, SparkSession, SparkSessionBuilder};

// Rows and batches are allocated and freed all the time, and the system's allocator is slow at both.
#[cfg(feature = "mimalloc")]
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
