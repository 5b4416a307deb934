//! Events as the JSON of Spark's `JsonProtocol`.
//!
//! What Spark has no field for is under the key `Firesteel`, and what it has no event for is in an event whose name
//! begins with `firesteel.`. Its History Server passes over both.
//!
//! Later releases must read what this one writes. So a name never changes its meaning, and a new field may be absent.

mod decode;
mod encode;
mod objects;
mod spark_plan;

use std::time::{Duration, SystemTime};

pub(crate) use self::decode::{Decoder, LineError};
pub(super) use self::encode::Encoder;

/// The version of our own fields and events. It rises only if an earlier release would misread them.
const FORMAT: u32 = 1;

/// The name of the event in `line`, which Spark always puts first.
fn event_name(line: &[u8]) -> Option<&str> {
    let start = ["{", "\"Event\"", ":", "\""];
    let rest = start.iter().try_fold(line, |rest, token| rest.trim_ascii_start().strip_prefix(token.as_bytes()))?;
    str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
}

fn micros(time: SystemTime) -> u64 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_micros() as u64
}

fn millis(time: SystemTime) -> i64 {
    (micros(time) / 1000) as i64
}

fn from_micros(micros: u64) -> SystemTime {
    /// The end of the year 9999, after which a date cannot be written.
    const LAST: u64 = 253_402_300_799_000_000;
    SystemTime::UNIX_EPOCH + Duration::from_micros(micros.min(LAST))
}

fn nanos(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
