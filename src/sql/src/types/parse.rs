//! Reads values from text as Spark's casts do. Each function gives `None` for text that is not such a value.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::TimeZone;
use super::calendar::{self, Civil, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};

/// Drops ASCII spaces and control characters from both ends.
#[inline]
pub fn trim(text: &str) -> &str {
    match text.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] => text,
        _ => text.trim_matches(|c| c <= ' ' || c == '\x7f'),
    }
}

/// Drops what Java's `String.trim` drops.
pub fn java_trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

/// Whether `text` starts with a minus sign, and what follows its sign.
pub fn sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// `text` with ASCII digits in place of those of other scripts, which Java's `BigDecimal` reads too.
pub fn with_ascii_digits(text: &str) -> Cow<'_, str> {
    static DIGIT: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"[\d&&\x80-\uffff]").expect("the pattern is valid"));
    let is_digit =
        |code: &u32| char::from_u32(*code).is_some_and(|digit| DIGIT.is_match(digit.encode_utf8(&mut [0; 4])));
    // Each script's digits follow one another from zero.
    let value = |digit: char| (0..u32::from(digit)).rev().take_while(is_digit).count() % 10;
    DIGIT.replace_all(text, |found: &Captures| found[0].chars().map(value).sum::<usize>().to_string())
}

pub fn boolean(text: &str) -> Option<bool> {
    let text = trim(text);
    let is_one_of = |words: [&str; 5]| words.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_one_of(["true", "t", "yes", "y", "1"]) {
        Some(true)
    } else {
        is_one_of(["false", "f", "no", "n", "0"]).then_some(false)
    }
}

/// A whole number. With `drop_fraction`, digits after a point are allowed and ignored.
pub fn integer(text: &str, drop_fraction: bool) -> Option<i64> {
    let text = trim(text);
    text.parse().ok().or_else(|| {
        let (whole, fraction) = text.split_once('.').filter(|_| drop_fraction)?;
        let whole = if sign(whole).1.is_empty() { Some(0) } else { whole.parse().ok() };
        whole.filter(|_| fraction.bytes().all(|byte| byte.is_ascii_digit()))
    })
}

/// A float or a double in Java's syntax, or one of Spark's words for infinity and NaN.
pub fn floating<T: FromStr>(text: &str) -> Option<T> {
    let text = java_trim(text);
    let (negative, unsigned) = sign(text);
    if unsigned.eq_ignore_ascii_case("nan") {
        // A sign is allowed only with Java's spelling, and has no effect.
        return (unsigned == "NaN" || unsigned == text).then(|| "NaN".parse().ok())?;
    }
    text.parse().ok().or_else(|| match unsigned.strip_prefix("0x").or_else(|| unsigned.strip_prefix("0X")) {
        Some(hex) => format!("{}{:e}", if negative { "-" } else { "" }, hex_floating(hex)?).parse().ok(),
        None => {
            text.strip_suffix(['d', 'D', 'f', 'F']).filter(|rest| !rest.ends_with(char::is_alphabetic))?.parse().ok()
        }
    })
}

/// What follows `0x` in a number such as `0x1.8p3`.
fn hex_floating(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P'])?;
    let exponent: i32 = exponent.strip_suffix(['d', 'D', 'f', 'F']).unwrap_or(exponent).parse().ok()?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let bits = u128::from_str_radix(&digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
    // Two steps, because the whole power of two may be out of range when the result is not.
    let exponent = exponent.saturating_sub(4 * fraction.len() as i32).clamp(-2000, 2000);
    Some(bits as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The unread rest of a text.
pub struct Cursor<'a>(pub &'a str);

impl Cursor<'_> {
    /// Skips `expected` if it is next.
    pub fn eat(&mut self, expected: char) -> bool {
        self.0.strip_prefix(expected).map(|rest| self.0 = rest).is_some()
    }

    /// The length of the run of digits that is next.
    pub fn count_digits(&self) -> usize {
        self.0.bytes().take_while(u8::is_ascii_digit).count()
    }

    /// Reads all the digits that are next, if there are from `min` to `max` of them.
    pub fn number(&mut self, min: usize, max: usize) -> Option<i64> {
        let count = self.count_digits();
        (min..=max).contains(&count).then(|| self.take_digits(count))?
    }

    /// Reads a number of exactly `count` digits.
    pub fn take_digits(&mut self, count: usize) -> Option<i64> {
        let (digits, rest) = self.0.split_at_checked(count).filter(|_| count <= self.count_digits())?;
        self.0 = rest;
        digits.parse().ok()
    }

    /// Reads the digits after the point of a second as microseconds, and drops any past the sixth.
    pub fn fraction(&mut self) -> i64 {
        let (digits, rest) = self.0.split_at(self.count_digits());
        self.0 = rest;
        digits.bytes().chain(std::iter::repeat(b'0')).take(6).fold(0, |value, byte| value * 10 + i64::from(byte - b'0'))
    }

    /// Reads `yyyy[-m[-d]]`. Only a full date may be followed by anything.
    fn date(&mut self, max_year_digits: usize) -> Option<i64> {
        if let [a, b, c, d, b'-', e, f, b'-', g, h, ref rest @ ..] = *self.0.as_bytes()
            && !rest.first().is_some_and(u8::is_ascii_digit)
            && let Some([century, year, month, day]) = pairs([[a, b], [c, d], [e, f], [g, h]])
        {
            self.0 = &self.0[10..];
            return Civil::new(century * 100 + year, month, day).map(Civil::days);
        }
        let negative;
        (negative, self.0) = sign(self.0);
        let year = self.number(4, max_year_digits)?;
        let mut next = || if self.0.is_empty() { Some(1) } else { self.eat('-').then(|| self.number(1, 2))? };
        let (month, day) = (next()?, next()?);
        Civil::new(if negative { -year } else { year }, month, day).map(Civil::days)
    }

    /// Reads `h[:m[:s[.fraction]]]`. Only a time with seconds may be followed by anything.
    fn time(&mut self) -> Option<i64> {
        let [hour, minute, second] = if let [a, b, b':', c, d, b':', e, f, ref rest @ ..] = *self.0.as_bytes()
            && !rest.first().is_some_and(u8::is_ascii_digit)
            && let Some(parts) = pairs([[a, b], [c, d], [e, f]])
        {
            self.0 = &self.0[8..];
            parts
        } else {
            let hour = self.number(1, 2)?;
            let mut next = || if self.0.is_empty() { Some(0) } else { self.eat(':').then(|| self.number(1, 2))? };
            [hour, next()?, next()?]
        };
        let fraction = if self.eat('.') { self.fraction() } else { 0 };
        (hour < 24 && minute < 60 && second < 60)
            .then_some(hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + second * MICROS_PER_SECOND + fraction)
    }
}

/// The values of pairs of digits. Most dates and times are padded to these, and are read without a loop.
#[inline]
fn pairs<const N: usize>(pairs: [[u8; 2]; N]) -> Option<[i64; N]> {
    let are_digits = pairs.as_flattened().iter().fold(true, |all, byte| all & byte.is_ascii_digit());
    are_digits.then(|| pairs.map(|[tens, ones]| i64::from(tens - b'0') * 10 + i64::from(ones - b'0')))
}

/// A date, as days since 1970-01-01. Anything after a space or a `T` is ignored.
pub fn date(text: &str) -> Option<i32> {
    let mut cursor = Cursor(trim(text));
    let days = cursor.date(7)?;
    (cursor.0.is_empty() || cursor.0.starts_with([' ', 'T'])).then(|| days.try_into().ok())?
}

/// The parts of a timestamp: its day, which a bare time lacks, its time of day, and its zone if it names one.
pub fn timestamp_parts(text: &str) -> Option<(Option<i64>, i64, Option<TimeZone>)> {
    let mut cursor = Cursor(trim(text));
    let is_bare_time = (text.starts_with('T') && cursor.eat('T')) || cursor.0[cursor.count_digits()..].starts_with(':');
    let days = if is_bare_time { None } else { Some(cursor.date(6)?) };
    if !is_bare_time && cursor.0.is_empty() {
        return Some((days, 0, None));
    }
    let time = (is_bare_time || cursor.eat(' ') || cursor.eat('T')).then(|| cursor.time())??;
    let zone = if cursor.0.is_empty() { None } else { Some(TimeZone::parse(java_trim(cursor.0))?) };
    Some((days, time, zone))
}

/// An instant. Text that names no zone is read in `session_zone`, and a bare time is today's.
pub fn timestamp(text: &str, session_zone: TimeZone) -> Option<i64> {
    let (days, time, zone) = timestamp_parts(text)?;
    let zone = zone.unwrap_or(session_zone);
    let today = || zone.day_at(chrono::Utc::now().timestamp_micros());
    zone.instant_on(days.unwrap_or_else(today), time)
}

/// A time of day with no zone, as microseconds since midnight. It may end with `AM` or `PM`.
pub fn time(text: &str) -> Option<i64> {
    let text = trim(text).to_ascii_uppercase();
    let half = ["AM", "PM"].iter().position(|half| text.ends_with(half));
    let (None, time, None) = timestamp_parts(if half.is_some() { &text[..text.len() - 2] } else { &text })? else {
        return None;
    };
    let noon = 12 * MICROS_PER_HOUR;
    match half {
        Some(half) => (1..=12).contains(&(time / MICROS_PER_HOUR)).then_some(time % noon + noon * half as i64),
        None => Some(time),
    }
}

/// A wall-clock time. A zone in the text is ignored.
pub fn timestamp_ntz(text: &str) -> Option<i64> {
    let (days, time, _) = timestamp_parts(text)?;
    calendar::join(days?, time)
}
