//! The fields of intervals, and intervals as text.

use std::fmt::Write;

use datafusion::arrow::datatypes::IntervalMonthDayNano;
use serde::{Deserialize, Serialize};

use super::calendar::{MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use super::parse::{self, Cursor};
use super::text::write_fraction;
use super::{SparkType, decimal};
use crate::error::{Result, SqlError};

/// A field of a year-month or a day-time interval, from the largest to the smallest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum IntervalField {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

use IntervalField::*;

impl IntervalField {
    const ALL: [Self; 6] = [Year, Month, Day, Hour, Minute, Second];

    /// The keyword, such as `YEAR`.
    pub fn name(self) -> &'static str {
        ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND"][self as usize]
    }

    /// The months or the microseconds in one of these.
    pub(crate) fn unit(self) -> i64 {
        [12, 1, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND][self as usize]
    }

    /// What is written between the previous field and this one.
    fn separator(self) -> char {
        match self {
            Month => '-',
            Hour => ' ',
            _ => ':',
        }
    }

    pub(crate) fn through(self, last: Self) -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(move |field| (self..=last).contains(field))
    }

    /// The type of an interval from this field to `last`, which is of the same family.
    pub(crate) fn to(self, last: Self) -> SparkType {
        if last <= Month { SparkType::YearMonthInterval(self, last) } else { SparkType::DayTimeInterval(self, last) }
    }
}

/// `DAY`, or `DAY TO SECOND`.
pub fn qualifier(first: IntervalField, last: IntervalField) -> String {
    if first == last { first.name().to_owned() } else { format!("{} TO {}", first.name(), last.name()) }
}

/// Writes months or microseconds as a literal, such as `INTERVAL '1 02:30' DAY TO MINUTE`.
pub fn write_ansi(out: &mut String, value: i64, first: IntervalField, last: IntervalField) {
    out.push_str(if value < 0 { "INTERVAL '-" } else { "INTERVAL '" });
    let mut rest = value.unsigned_abs();
    for field in first.through(last) {
        if field != first {
            out.push(field.separator());
        }
        let _ = write!(out, "{:01$}", rest / field.unit() as u64, if field > Day { 2 } else { 1 });
        rest %= field.unit() as u64;
    }
    if last == Second {
        write_fraction(out, rest as i64);
    }
    let _ = write!(out, "' {}", qualifier(first, last));
}

/// Writes a calendar interval, such as `1 years 2 days 0.5 seconds`.
pub fn write_calendar(out: &mut String, value: IntervalMonthDayNano) {
    let (months, micros) = (i64::from(value.months), micros_of(value));
    let counts = [
        (months / 12, "years"),
        (months % 12, "months"),
        (value.days.into(), "days"),
        (micros / MICROS_PER_HOUR, "hours"),
        (micros / MICROS_PER_MINUTE % 60, "minutes"),
    ];
    let mut parts: Vec<_> =
        counts.iter().filter(|(count, _)| *count != 0).map(|(n, unit)| format!("{n} {unit}")).collect();
    if micros % MICROS_PER_MINUTE != 0 || parts.is_empty() {
        let seconds = decimal::display((micros % MICROS_PER_MINUTE).into(), 6);
        parts.push(format!("{} seconds", seconds.trim_end_matches('0').trim_end_matches('.')));
    }
    out.push_str(&parts.join(" "));
}

/// Reads the fields from `first` to `last`, such as `1 02:30`, or a whole literal with those fields.
pub fn parse_ansi(text: &str, first: IntervalField, last: IntervalField) -> Result<i64> {
    let failure = |class: &str, problem: &str| {
        let message = format!("Error parsing '{text}' to {}: {problem}.", first.to(last).sql());
        SqlError::new(format!("INVALID_INTERVAL_FORMAT.{class}"), message)
    };
    let unmatched = || match last {
        Year | Month => failure("UNMATCHED_FORMAT_STRING", "it does not match the year-month format"),
        _ => failure("UNMATCHED_FORMAT_STRING_WITH_NOTICE", "it does not match the day-time format"),
    };
    let out_of_range = || failure("INTERVAL_PARSING", "a field is out of range");

    let upper = parse::trim(text).to_ascii_uppercase();
    let (negated, body) = match upper.strip_prefix("INTERVAL ") {
        None => (false, upper.as_str()),
        Some(literal) => {
            let (negated, quoted) = parse::sign(literal.trim_start());
            let (body, fields) =
                quoted.strip_prefix('\'').and_then(|rest| rest.split_once("' ")).ok_or_else(unmatched)?;
            if !fields.split_whitespace().eq(qualifier(first, last).split(' ')) {
                return Err(unmatched());
            }
            (negated, body)
        }
    };
    let (negative, body) = parse::sign(body);
    let mut cursor = Cursor(body);
    let (mut total, mut in_range) = (0i128, true);
    for field in first.through(last) {
        let max_digits = if field == first || field == Month { 18 } else { 2 };
        let count = (field == first || cursor.eat(field.separator())).then(|| cursor.number(1, max_digits));
        let amount = i128::from(count.flatten().ok_or_else(unmatched)?) * i128::from(field.unit());
        in_range &= field == first || amount < IntervalField::ALL[field as usize - 1].unit().into();
        total += amount;
    }
    if last == Second && cursor.eat('.') {
        total += i128::from((1..=9).contains(&cursor.count_digits()).then(|| cursor.fraction()).ok_or_else(unmatched)?);
    }
    if !cursor.0.is_empty() {
        return Err(unmatched());
    }
    let total = i64::try_from(if negative == negated { total } else { -total }).ok();
    total.filter(|total| in_range && (last > Month || i32::try_from(*total).is_ok())).ok_or_else(out_of_range)
}

/// The sum of amounts with units, such as `1 day 2 hours`.
#[derive(Default)]
pub struct Units {
    pub months: i32,
    pub days: i32,
    pub micros: i64,
    /// The largest and the smallest field that were named.
    pub fields: Option<(IntervalField, IntervalField)>,
}

impl Units {
    /// Reads `[interval] amount unit [amount unit ...]`.
    pub fn parse(text: &str) -> Result<Self> {
        let failure = |class: &str, problem: String| {
            let message = format!("Error parsing '{text}' to interval: {problem}.");
            SqlError::new(format!("INVALID_INTERVAL_FORMAT.{class}"), message)
        };
        let lower = text.to_ascii_lowercase();
        let mut words = lower.split_whitespace().peekable();
        words.next_if_eq(&"interval");
        if words.peek().is_none() {
            return Err(failure("INPUT_IS_EMPTY", "it is empty".into()));
        }
        let mut units = Self::default();
        while let Some(word) = words.next() {
            let amount = match word {
                "+" | "-" => format!("{word}{}", words.next().unwrap_or_default()),
                _ => word.to_owned(),
            };
            let (negative, digits) = parse::sign(&amount);
            let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
            if !digits.starts_with(|c: char| c.is_ascii_digit() || c == '.') {
                return Err(failure("UNRECOGNIZED_NUMBER", format!("unrecognized number {amount}")));
            } else if digits == "." || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
                return Err(failure("INVALID_VALUE", format!("invalid value {amount}")));
            } else if fraction.len() > 9 {
                return Err(failure("INVALID_PRECISION", format!("{amount} is more precise than nanoseconds")));
            }
            let unit =
                words.next().ok_or_else(|| failure("MISSING_UNIT", format!("expected a unit after {amount}")))?;
            let (field, size) = match unit.strip_suffix('s').unwrap_or(unit) {
                "week" => (Day, 7 * MICROS_PER_DAY),
                "millisecond" => (Second, 1000),
                "microsecond" => (Second, 1),
                name => match IntervalField::ALL.into_iter().find(|field| field.name().eq_ignore_ascii_case(name)) {
                    Some(field) => (field, field.unit()),
                    None => return Err(failure("INVALID_UNIT", format!("invalid unit {unit}"))),
                },
            };
            if digits.contains('.') && size != MICROS_PER_SECOND {
                return Err(failure("INVALID_FRACTION", format!("{unit} cannot have a fractional part")));
            }
            let whole = format!("0{whole}").parse::<i64>().ok();
            let amount =
                whole.map(|whole| i128::from(whole) * i128::from(size) + i128::from(Cursor(fraction).fraction()));
            amount
                .and_then(|amount| units.add(field, if negative { -amount } else { amount }))
                .ok_or_else(|| failure("ARITHMETIC_EXCEPTION", "it overflows".into()))?;
        }
        Ok(units)
    }

    fn add(&mut self, field: IntervalField, amount: i128) -> Option<()> {
        match field {
            Year | Month => self.months = self.months.checked_add(amount.try_into().ok()?)?,
            Day => self.days = self.days.checked_add((amount / i128::from(MICROS_PER_DAY)).try_into().ok()?)?,
            _ => self.micros = self.micros.checked_add(amount.try_into().ok()?)?,
        }
        let (first, last) = self.fields.unwrap_or((field, field));
        self.fields = Some((first.min(field), last.max(field)));
        Some(())
    }

    /// The value as a calendar interval. See [`micros_of`].
    pub fn to_calendar(&self) -> IntervalMonthDayNano {
        IntervalMonthDayNano::new(self.months, self.days, self.micros)
    }
}

/// The time of a calendar interval. Nanoseconds would end at 292 years, so inside the engine Arrow's field for them
/// holds microseconds, as Spark's does.
pub fn micros_of(interval: IntervalMonthDayNano) -> i64 {
    interval.nanoseconds
}
