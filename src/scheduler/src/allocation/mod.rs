//! Dynamic allocation.

pub mod conf;

pub use self::conf::ExecutorBounds;
