//! Writing dates and times by a pattern.

use std::fmt::Write;

use super::{Field, Item, Pattern, Sign};
use crate::error::{Result, SqlError};
use crate::types::TimeZone;
use crate::types::calendar::{self, Civil, MICROS_PER_SECOND};
use crate::types::text::write_padded;

/// What is to be written. A date has no time, and a wall-clock time has no zone.
struct Moment {
    days: i64,
    date: Civil,
    /// The seconds since midnight, and the microseconds of the second.
    time: Option<(u32, u32)>,
    /// The zone, and its offset in seconds.
    zone: Option<(TimeZone, i64)>,
    instant: i64,
}

impl Pattern {
    /// Appends a date. It fails if the pattern needs a time.
    pub fn format_date(&self, out: &mut String, days: i32) -> Result<()> {
        self.format(out, days.into(), None, None, 0)
    }

    /// Appends an instant as the wall clock in `zone` shows it.
    pub fn format_timestamp(&self, out: &mut String, instant: i64, zone: TimeZone) -> Result<()> {
        let offset = zone.offset_at(instant);
        let (days, time) = zone.day_and_time(instant);
        self.format(out, days, Some(time), Some((zone, offset / MICROS_PER_SECOND)), instant)
    }

    /// Appends a wall-clock time. It fails if the pattern needs a zone.
    pub fn format_timestamp_ntz(&self, out: &mut String, local: i64) -> Result<()> {
        let (days, time) = calendar::split(local);
        self.format(out, days, Some(time), None, 0)
    }

    fn format(
        &self,
        out: &mut String,
        days: i64,
        time: Option<i64>,
        zone: Option<(TimeZone, i64)>,
        instant: i64,
    ) -> Result<()> {
        let time = time.map(|time| ((time / MICROS_PER_SECOND) as u32, (time % MICROS_PER_SECOND) as u32));
        Moment { days, date: Civil::of(days), time, zone, instant }.write(out, &self.items).ok_or_else(|| {
            if let Some((zone, _)) = zone {
                return SqlError::unsupported(format!("the name of the time zone {zone}"));
            }
            let lacking = if time.is_some() { "time zone" } else { "time or time zone" };
            SqlError::other(format!("The pattern '{}' cannot write a value that has no {lacking}.", self.text))
        })
    }
}

impl Moment {
    fn write(&self, out: &mut String, items: &[Item]) -> Option<()> {
        for item in items {
            match *item {
                Item::Ascii(byte) => out.push(char::from(byte & 0x7f)),
                Item::Other(character) => out.push(character),
                Item::Number(number) => {
                    let value = self.get(number.field)?;
                    if value < 0 {
                        out.push('-');
                    } else if number.sign == Sign::IfLonger && value >= 10i64.pow(number.min_digits.into()) {
                        out.push('+');
                    }
                    write_padded(out, value.unsigned_abs(), number.min_digits.into());
                }
                Item::TwoDigitYear(field) => write_padded(out, self.get(field)?.unsigned_abs() % 100, 2),
                Item::Name { field, full } => out.push_str(field.name(self.get(field)?, full)?),
                Item::Fraction(digits) => {
                    let kept = self.time?.1 * 1000 / 10u32.pow(9 - u32::from(digits));
                    write_padded(out, kept.into(), digits.into());
                }
                Item::Offset { style, zulu } => write_offset(out, self.zone?.1, style, zulu),
                Item::GmtOffset { full } => write_gmt_offset(out, self.zone?.1, full),
                Item::ZoneId => write!(out, "{}", self.zone?.0).ok()?,
                Item::ZoneName { full } => self.zone?.0.write_name(out, self.instant, full)?,
                Item::Optional(ref section) => {
                    let start = out.len();
                    if self.write(out, section).is_none() {
                        // Java leaves out only what a value lacks, and an instant lacks nothing.
                        self.zone.is_none().then_some(())?;
                        out.truncate(start);
                    }
                }
            }
        }
        Some(())
    }

    #[inline]
    fn get(&self, field: Field) -> Option<i64> {
        let Civil { year, month, day } = self.date;
        let seconds = || self.time.map(|(seconds, _)| i64::from(seconds));
        Some(match field {
            Field::Era => (year > 0).into(),
            Field::YearOfEra if year < 1 => 1 - year,
            Field::Year | Field::YearOfEra => year,
            Field::Quarter => (month + 2) / 3,
            Field::Month => month,
            Field::Day => day,
            Field::DayOfYear => calendar::day_of_year(self.days),
            Field::Weekday => calendar::weekday(self.days),
            Field::AlignedWeekday => (day - 1) % 7 + 1,
            Field::Hour => seconds()? / 3600,
            Field::ClockHour => (seconds()? / 3600 + 23) % 24 + 1,
            Field::HourOfHalf => seconds()? / 3600 % 12,
            Field::ClockHourOfHalf => (seconds()? / 3600 + 11) % 12 + 1,
            Field::Half => seconds()? / (12 * 3600),
            Field::Minute => seconds()? / 60 % 60,
            Field::Second => seconds()? % 60,
            Field::Nanosecond => i64::from(self.time?.1) * 1000,
        })
    }
}

fn hours_minutes_seconds(offset: i64) -> [u64; 3] {
    let seconds = offset.unsigned_abs();
    [seconds / 3600, seconds / 60 % 60, seconds % 60]
}

/// The five styles are `+01`, `+0100`, `+01:00`, and the last two with any seconds.
fn write_offset(out: &mut String, offset: i64, style: u8, zulu: bool) {
    let [hours, minutes, seconds] = hours_minutes_seconds(offset);
    let seconds = if style > 3 { seconds } else { 0 };
    let is_zero = hours + minutes + seconds == 0;
    if is_zero && zulu {
        return out.push('Z');
    }
    out.push(if offset < 0 && !is_zero { '-' } else { '+' });
    write_padded(out, hours, 2);
    for (part, is_shown) in [(minutes, style > 1 || minutes > 0), (seconds, seconds > 0)] {
        if is_shown {
            out.extend(matches!(style, 3 | 5).then_some(':'));
            write_padded(out, part, 2);
        }
    }
}

fn write_gmt_offset(out: &mut String, offset: i64, full: bool) {
    out.push_str("GMT");
    if offset != 0 {
        let [hours, minutes, seconds] = hours_minutes_seconds(offset);
        out.push(if offset < 0 { '-' } else { '+' });
        write_padded(out, hours, if full { 2 } else { 1 });
        for (part, is_shown) in [(minutes, full || minutes + seconds > 0), (seconds, seconds > 0)] {
            if is_shown {
                out.push(':');
                write_padded(out, part, 2);
            }
        }
    }
}
