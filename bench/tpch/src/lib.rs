//! TPC-H data, queries and official answers, for tests and benchmarks.

mod answers;
mod data;
mod queries;

use std::ops::RangeInclusive;

pub use answers::{answer, check};
pub use data::{TABLES, generate};
pub use queries::{query, views};

/// The queries' numbers.
pub const QUERIES: RangeInclusive<usize> = 1..=22;
