//! Spark's size and time strings: a whole number followed directly by an optional unit.

use std::time::Duration;

/// The unit that a size takes when its text names none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ByteUnit {
    Byte = 1,
    KiB = 1 << 10,
    MiB = 1 << 20,
}

/// The unit that a time takes when its text names none. Its value is its length in microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeUnit {
    Millisecond = 1_000,
    Second = 1_000_000,
}

/// Why text is not a size or a time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum UnitError {
    #[error("a size is a whole number with a unit of b, k, m, g, t or p, such as 512m or 2g")]
    NotASize,
    #[error("a time is a whole number with a unit of us, ms, s, m, min, h or d, such as 100ms or 30s")]
    NotATime,
    #[error("the number is too large")]
    TooLarge,
}

/// Parses a size such as `512m` into bytes. All units are powers of 1024.
///
/// As in Spark, the result is cut to a whole number of `unit`, and `1.5g` and `1Gi` are errors.
pub fn parse_size(text: &str, unit: ByteUnit) -> Result<u64, UnitError> {
    parse_quantity(text, unit as u64, UnitError::NotASize, |suffix| match suffix {
        "b" => Some(1),
        "k" | "kb" => Some(1 << 10),
        "m" | "mb" => Some(1 << 20),
        "g" | "gb" => Some(1 << 30),
        "t" | "tb" => Some(1 << 40),
        "p" | "pb" => Some(1 << 50),
        _ => None,
    })
}

/// Parses a time such as `30s`. As in Spark, the result is cut to a whole number of `unit`.
pub fn parse_time(text: &str, unit: TimeUnit) -> Result<Duration, UnitError> {
    const SECOND: u64 = TimeUnit::Second as u64;
    parse_quantity(text, unit as u64, UnitError::NotATime, |suffix| match suffix {
        "us" => Some(1),
        "ms" => Some(1_000),
        "s" => Some(SECOND),
        "m" | "min" => Some(60 * SECOND),
        "h" => Some(3_600 * SECOND),
        "d" => Some(86_400 * SECOND),
        _ => None,
    })
    .map(Duration::from_micros)
}

fn parse_quantity(
    text: &str,
    unit: u64,
    malformed: UnitError,
    scale: fn(&str) -> Option<u64>,
) -> Result<u64, UnitError> {
    let text = text.trim().to_ascii_lowercase();
    let (digits, suffix) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let scale = if suffix.is_empty() { Some(unit) } else { scale(suffix) };
    let scale = scale.filter(|_| !digits.is_empty()).ok_or(malformed)?;
    // Spark keeps these in a signed long, and so may the code that reads them here.
    let value = digits.parse::<u64>().ok().and_then(|number| number.checked_mul(scale));
    let value = value.filter(|&value| i64::try_from(value).is_ok()).ok_or(UnitError::TooLarge)?;
    Ok(value - value % unit)
}
