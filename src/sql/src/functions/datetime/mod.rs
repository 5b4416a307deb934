//! Dates, timestamps and intervals.

mod arithmetic;
mod conversion;
mod fields;
mod interval;
pub(super) mod operators;
mod patterns;
mod window;

pub(super) use self::arithmetic::moved;
pub(crate) use self::conversion::timestamp_on;
pub(crate) use self::window::TimeWindow;
use super::function::Function;
use super::udf::Binding;
use crate::types::{SparkType, TimeZone};

pub(super) fn functions() -> Vec<Function> {
    [fields::functions, conversion::functions, patterns::functions, window::functions]
        .iter()
        .flat_map(|f| f())
        .collect()
}

pub(super) fn arithmetic_functions() -> Vec<Function> {
    arithmetic::functions().into_iter().chain(interval::functions()).collect()
}

/// The zone in which the fields of the timestamp argument at `index` are read.
pub(super) fn zone_of(binding: &Binding, index: usize) -> TimeZone {
    if binding.types[index] == SparkType::Timestamp { binding.zone } else { TimeZone::UTC }
}
