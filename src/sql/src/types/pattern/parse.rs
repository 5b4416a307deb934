//! Reading dates and times by a pattern. It is strict: February has no 30th day, and no text may be left over.

use chrono_tz::Tz;

use super::{Field, Item, Number, Pattern, Sign};
use crate::types::TimeZone;
use crate::types::calendar::{self, Civil, MAX_YEAR, MICROS_PER_SECOND};

/// The length of the longest name of a time zone, with room to spare.
const MAX_ZONE_BYTES: usize = 40;

/// The commonest short names of zones, and the regions that Java takes them for.
const ZONE_NAMES: [(&str, Tz); 19] = [
    ("UTC GMT UT Z", Tz::UTC),
    ("EST EDT ET", Tz::America__New_York),
    ("CST CDT CT", Tz::America__Chicago),
    ("MST MDT", Tz::America__Denver),
    ("PST PDT PT", Tz::America__Los_Angeles),
    ("CET CEST", Tz::Europe__Paris),
    ("EET EEST", Tz::Europe__Bucharest),
    ("WET WEST", Tz::Atlantic__Canary),
    ("AKST AKDT", Tz::America__Juneau),
    ("AST ADT", Tz::America__Halifax),
    ("NST NDT", Tz::America__St_Johns),
    ("HST", Tz::Pacific__Honolulu),
    ("MSK", Tz::Europe__Moscow),
    ("JST", Tz::Asia__Tokyo),
    ("KST", Tz::Asia__Seoul),
    ("HKT", Tz::Asia__Hong_Kong),
    ("SGT", Tz::Asia__Singapore),
    ("AEST AEDT", Tz::Australia__Sydney),
    ("NZST NZDT", Tz::Pacific__Auckland),
];

impl Pattern {
    /// A date, as days since 1970-01-01. Fields that the pattern lacks are those of that day.
    pub fn parse_date(&self, text: &str) -> Option<i32> {
        self.parse(text)?.0.try_into().ok()
    }

    /// An instant. Text that names no zone is read in `zone`.
    pub fn parse_timestamp(&self, text: &str, zone: TimeZone) -> Option<i64> {
        let (days, time, named) = self.parse(text)?;
        named.unwrap_or(zone).instant_on(days, time)
    }

    /// A wall-clock time, and whether the text also named a zone.
    pub fn parse_timestamp_ntz(&self, text: &str) -> Option<(i64, bool)> {
        let (days, time, zone) = self.parse(text)?;
        Some((calendar::join(days, time)?, zone.is_some()))
    }

    /// The day, the microseconds since its midnight, and the zone if the text names one.
    pub(crate) fn parse(&self, text: &str) -> Option<(i64, i64, Option<TimeZone>)> {
        let mut parser = Parser { rest: text.as_bytes(), ..Parser::default() };
        parser.items(&self.items).filter(|()| parser.rest.is_empty())?;
        Some((parser.days()?, parser.time()?, parser.zone.or(parser.offset.map(TimeZone::Fixed))))
    }

    /// Whether `text` fails to parse at a word that may be one of the names of zones that Java knows and we do not.
    #[cold]
    pub(crate) fn meets_unknown_zone(&self, text: &str) -> bool {
        let mut parser = Parser { rest: text.as_bytes(), ..Parser::default() };
        self.text.contains('z').then(|| parser.items(&self.items));
        parser.met_unknown_zone
    }
}

#[derive(Clone, Default)]
struct Parser<'a> {
    rest: &'a [u8],
    values: [i32; Field::Nanosecond as usize + 1],
    /// A bit for each field that has a value.
    known: u32,
    zone: Option<TimeZone>,
    offset: Option<i32>,
    met_unknown_zone: bool,
}

impl Parser<'_> {
    fn items(&mut self, items: &[Item]) -> Option<()> {
        for item in items {
            match *item {
                Item::Ascii(byte) => self.eat(&[byte])?,
                Item::Other(character) => self.eat(character.encode_utf8(&mut [0; 4]).as_bytes())?,
                Item::Number(number) => self.number(number)?,
                Item::TwoDigitYear(field) => self.digits(2).and_then(|year| self.set(field, 2000 + year))?,
                Item::Name { field, full } => {
                    let is_next =
                        |value: &i64| field.name(*value, full).and_then(|name| self.eat(name.as_bytes())).is_some();
                    let value = (0..=12).find(is_next)?;
                    self.set(field, value)?;
                }
                Item::Fraction(most) => {
                    let count = self.count_digits(most.into()).max(1);
                    let nanos = self.digits(count)? * 10i64.pow(9 - count as u32);
                    self.set(Field::Nanosecond, nanos)?;
                }
                Item::Offset { style, zulu } => self.offset = Some(self.offset(style, zulu)?),
                Item::GmtOffset { full } => self.offset = Some(self.gmt_offset(full)?),
                Item::ZoneId => self.zone = Some(self.zone()?),
                Item::ZoneName { full } => self.zone = Some(self.zone_name(full)?),
                Item::Optional(ref section) => {
                    self.attempt(|parser| parser.items(section));
                }
            }
        }
        Some(())
    }

    /// Runs `step`, and undoes it if it fails.
    fn attempt<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let before = self.clone();
        let result = step(self);
        if result.is_none() {
            *self = Self { met_unknown_zone: self.met_unknown_zone, ..before };
        }
        result
    }

    #[inline]
    fn eat(&mut self, expected: &[u8]) -> Option<()> {
        let (next, rest) = self.rest.split_at_checked(expected.len())?;
        next.eq_ignore_ascii_case(expected).then(|| self.rest = rest)
    }

    /// Reads a sign, if there is one, as 1 or -1.
    fn sign(&mut self) -> Option<i64> {
        self.eat(b"+").map(|()| 1).or_else(|| self.eat(b"-").map(|()| -1))
    }

    fn count_digits(&self, most: usize) -> usize {
        self.rest.iter().take(most).take_while(|byte| byte.is_ascii_digit()).count()
    }

    #[inline]
    fn digits(&mut self, count: usize) -> Option<i64> {
        let (digits, rest) = self.rest.split_at_checked(count)?;
        let append = |value: i64, byte: &u8| {
            byte.is_ascii_digit().then(|| value.saturating_mul(10).saturating_add((byte - b'0').into()))
        };
        digits.iter().try_fold(0, append).inspect(|_| self.rest = rest)
    }

    fn number(&mut self, Number { field, min_digits, max_digits, sign: style, reserved }: Number) -> Option<()> {
        let least = usize::from(min_digits);
        if min_digits == max_digits {
            return self.digits(least).and_then(|value| self.set(field, value));
        }
        let sign = self.sign();
        let count = self.count_digits(usize::from(max_digits) + reserved).saturating_sub(reserved).max(least);
        let value = self.digits(count)?;
        let is_allowed = match (sign, style) {
            (Some(-1), _) => style != Sign::Never && value != 0,
            (_, Sign::IfLonger) => sign.is_some() == (count > least),
            _ => sign.is_none(),
        };
        is_allowed.then(|| self.set(field, sign.unwrap_or(1) * value))?
    }

    fn offset(&mut self, style: u8, zulu: bool) -> Option<i32> {
        if zulu && self.eat(b"Z").is_some() {
            return Some(0);
        }
        let separator: &[u8] = if matches!(style, 3 | 5) { b":" } else { b"" };
        let (sign, hours) = (self.sign()?, self.digits(2)?);
        let minutes = self.offset_part(separator).or((style == 1).then_some(0))?;
        let seconds = if style > 3 { self.offset_part(separator) } else { None };
        total_offset(sign, hours, minutes, seconds)
    }

    fn gmt_offset(&mut self, full: bool) -> Option<i32> {
        self.eat(b"GMT")?;
        let Some(sign) = self.sign() else { return Some(0) };
        let hours = self.digits(if full { 2 } else { self.count_digits(2).max(1) })?;
        let minutes = self.offset_part(b":").or((!full).then_some(0))?;
        total_offset(sign, hours, minutes, self.offset_part(b":"))
    }

    fn offset_part(&mut self, separator: &[u8]) -> Option<i64> {
        self.attempt(|parser| parser.eat(separator).and_then(|()| parser.digits(2)).filter(|part| *part < 60))
    }

    fn zone_name(&mut self, full: bool) -> Option<TimeZone> {
        let (word, rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let is_named = |names: &str| !full && names.split(' ').any(|name| name.as_bytes().eq_ignore_ascii_case(word));
        match (ZONE_NAMES.iter().find(|(names, _)| is_named(names)), rest.first()) {
            (Some((_, Tz::UTC)), Some(b'+' | b'-')) => self.zone(),
            (Some((_, region)), _) => {
                self.rest = rest;
                Some(TimeZone::Region(*region))
            }
            (None, _) => self.zone().or_else(|| {
                self.met_unknown_zone |= !word.is_empty();
                None
            }),
        }
    }

    fn zone(&mut self) -> Option<TimeZone> {
        let fixed = self.attempt(|parser| {
            let _ = [&b"UTC"[..], b"GMT", b"UT"].iter().find_map(|prefix| parser.eat(prefix));
            parser.offset(5, false).map(TimeZone::Fixed)
        });
        // The longest name wins, since one may begin with another.
        let named = |parser: &mut Self, length: usize| {
            let name = str::from_utf8(&parser.rest[..length]).ok()?;
            let zone = if name == "Z" { TimeZone::UTC } else { TimeZone::Region(name.parse().ok()?) };
            parser.rest = &parser.rest[length..];
            Some(zone)
        };
        fixed.or_else(|| (1..=self.rest.len().min(MAX_ZONE_BYTES)).rev().find_map(|length| named(self, length)))
    }

    /// Records a value, unless it is out of range or the field already has another.
    #[inline]
    fn set(&mut self, field: Field, value: i64) -> Option<()> {
        let range = match field {
            Field::Year => -MAX_YEAR..=MAX_YEAR,
            Field::YearOfEra => 1..=MAX_YEAR,
            Field::Hour => 0..=23,
            Field::ClockHour => 1..=24,
            Field::HourOfHalf => 0..=11,
            Field::Month | Field::ClockHourOfHalf => 1..=12,
            Field::Minute | Field::Second => 0..=59,
            _ => 0..=999_999_999,
        };
        (range.contains(&value) && self.get(field).is_none_or(|known| known == value)).then(|| {
            self.values[field as usize] = value as i32;
            self.known |= 1 << field as u32;
        })
    }

    #[inline]
    fn get(&self, field: Field) -> Option<i64> {
        (self.known & 1 << field as u32 != 0).then_some(self.values[field as usize].into())
    }

    fn days(&self) -> Option<i64> {
        let of_era = self.get(Field::Era).zip(self.get(Field::YearOfEra));
        let of_era = of_era.map(|(era, year)| if era == 0 { 1 - year } else { year });
        let year = self.get(Field::Year).or(of_era).unwrap_or(1970);
        let (month, day) = (self.get(Field::Month), self.get(Field::Day));
        let Some(day_of_year) = self.get(Field::DayOfYear) else {
            return Civil::new(year, month.unwrap_or(1), day.unwrap_or(1)).map(Civil::days);
        };
        let days = Civil::new_year(year).days() + day_of_year - 1;
        let date = Civil::of(days);
        (date == Civil { year, month: month.unwrap_or(date.month), day: day.unwrap_or(date.day) }).then_some(days)
    }

    fn time(&mut self) -> Option<i64> {
        if self.known < 1 << Field::Hour as u32 {
            return Some(0);
        }
        if let Some(hour) = self.get(Field::ClockHour) {
            self.set(Field::Hour, hour % 24)?;
        }
        if let Some(hour) = self.get(Field::ClockHourOfHalf) {
            self.set(Field::HourOfHalf, hour % 12)?;
        }
        let (half, in_half) = (self.get(Field::Half), self.get(Field::HourOfHalf));
        if let Some((half, in_half)) = half.zip(in_half) {
            self.set(Field::Hour, half * 12 + in_half)?;
        }
        let hour = self.get(Field::Hour).or(in_half).unwrap_or(half.unwrap_or(0) * 12);
        let parts = [Field::Minute, Field::Second, Field::Nanosecond].map(|field| self.get(field));
        // Java holds AM and PM against a 24-hour clock only if no field of the time is skipped.
        let is_whole = parts.is_sorted_by_key(Option::is_none) && self.get(Field::Hour).is_some();
        if is_whole && half.is_some_and(|half| half != hour / 12) {
            return None;
        }
        let [minute, second, nanos] = parts.map(Option::unwrap_or_default);
        Some(((hour * 60 + minute) * 60 + second) * MICROS_PER_SECOND + nanos / 1000)
    }
}

fn total_offset(sign: i64, hours: i64, minutes: i64, seconds: Option<i64>) -> Option<i32> {
    let total = hours * 3600 + minutes * 60 + seconds.unwrap_or(0);
    (total <= 18 * 3600).then_some((sign * total) as i32)
}
