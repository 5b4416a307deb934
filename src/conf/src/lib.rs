//! `SparkConf`, typed configuration entries, size and time strings, and properties files.
//!
//! A setting is declared once, as a `static` [`ConfigEntry`], and read with [`SparkConf::get`].
//! [`keys`] holds those that several crates share; the others stand beside the code that reads them.

mod entry;
mod error;
pub mod keys;
pub mod properties;
mod secrets;
mod spark_conf;
mod units;

pub use entry::ConfigEntry;
pub use error::ConfError;
pub use secrets::is_secret;
pub use spark_conf::SparkConf;
pub use units::{ByteUnit, TimeUnit, UnitError, parse_size, parse_time};
