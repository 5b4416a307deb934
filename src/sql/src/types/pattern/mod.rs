//! Java's date and time patterns, such as `yyyy-MM-dd'T'HH:mm:ss[.SSS]XXX`, as Spark applies them, in US English.

mod format;
mod parse;

use std::iter::Peekable;
use std::str::Chars;

use serde::{Deserialize, Serialize};

use crate::error::{Result, SqlError};

const UNRECOGNIZED: &str = "INVALID_DATETIME_PATTERN.WITH_SUGGESTION";

/// How deep optional sections may nest.
const MAX_DEPTH: usize = 32;

/// The most digits in a number of no fixed width.
const MAX_DIGITS: u8 = 19;

pub(crate) const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub(crate) const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// What a pattern is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Format,
    Parse,
    /// Parsing a `TIMESTAMP_NTZ`, which Spark 2 did not have.
    ParseLocal,
}

/// A pattern that has been checked, either for parsing or for formatting.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Pattern {
    text: String,
    items: Vec<Item>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Item {
    /// An ASCII character. Letters match in either case.
    Ascii(u8),
    Other(char),
    Number(Number),
    /// A year from 2000 to 2099.
    TwoDigitYear(Field),
    Name {
        field: Field,
        full: bool,
    },
    /// So many digits of a second. As few as one are parsed.
    Fraction(u8),
    /// An offset in the style of so many letters `X`, and whether zero is `Z`.
    Offset {
        style: u8,
        zulu: bool,
    },
    /// `GMT+8`, or in full `GMT+08:00`.
    GmtOffset {
        full: bool,
    },
    ZoneId,
    /// `CEST`, or in full `Central European Summer Time`. An id is read too.
    ZoneName {
        full: bool,
    },
    Optional(Vec<Item>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct Number {
    field: Field,
    min_digits: u8,
    max_digits: u8,
    sign: Sign,
    /// The digits to leave for the numbers of fixed width that follow at once, as in `yyyyMMdd`.
    reserved: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
enum Sign {
    Never,
    IfNegative,
    /// Also a plus sign, if there are more digits than letters.
    IfLonger,
}

/// The fields of a date come first, and those of a time start at `Hour`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Hash, Serialize, Deserialize)]
enum Field {
    Era,
    YearOfEra,
    Year,
    Quarter,
    Month,
    Day,
    DayOfYear,
    Weekday,
    AlignedWeekday,
    /// From 0 to 23.
    Hour,
    /// From 1 to 24.
    ClockHour,
    /// From 0 to 11.
    HourOfHalf,
    /// From 1 to 12.
    ClockHourOfHalf,
    Half,
    Minute,
    Second,
    Nanosecond,
}

impl Field {
    /// The name of a value of this field, if it has one.
    fn name(self, value: i64, full: bool) -> Option<&'static str> {
        let pick = |names: &[&'static str], first: i64| names.get(usize::try_from(value - first).ok()?).copied();
        let shorten = |name: &'static str| if full { name } else { &name[..3] };
        match self {
            Self::Month => pick(&MONTHS, 1).map(shorten),
            Self::Weekday => pick(&WEEKDAYS, 0).map(shorten),
            Self::Half => pick(&["AM", "PM"], 0),
            Self::Era if full => pick(&["Before Christ", "Anno Domini"], 0),
            Self::Era => pick(&["BC", "AD"], 0),
            Self::Quarter if full => pick(&["1st quarter", "2nd quarter", "3rd quarter", "4th quarter"], 1),
            Self::Quarter => pick(&["Q1", "Q2", "Q3", "Q4"], 1),
            _ => None,
        }
    }
}

impl Pattern {
    /// A pattern with which to read text. Spark allows no weekday or quarter in it.
    pub fn for_parsing(text: &str) -> Result<Self> {
        let pattern = Self::new(text, Purpose::Parse)?;
        // A reader could not tell a name that we lack from a malformed value.
        if pattern.has_any("z") {
            return Err(SqlError::unsupported(format!("'z' in the pattern '{text}' of a reader")));
        }
        Ok(pattern)
    }

    /// A pattern with which to write text.
    pub fn for_formatting(text: &str) -> Result<Self> {
        Self::new(text, Purpose::Format)
    }

    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Whether it uses one of `letters`.
    pub(crate) fn has_any(&self, letters: &str) -> bool {
        unquoted(&self.text).any(|part| part.contains(|letter| letters.contains(letter)))
    }

    /// Checks `text` as Spark does.
    pub fn new(text: &str, purpose: Purpose) -> Result<Self> {
        let has_era = unquoted(text).any(|part| part.contains('G'));
        let mut compiler = Compiler { text, rest: text.chars().peekable(), has_era };
        let checked = unquoted(text).try_for_each(|part| compiler.check_letters(part, purpose));
        let items = checked.and_then(|()| compiler.section(0)).map_err(|error| match error {
            SqlError::Spark { message, .. } if purpose == Purpose::ParseLocal => SqlError::new(UNRECOGNIZED, message),
            SqlError::Spark { message, .. } if was_valid(text) => SqlError::new(
                "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION",
                format!("{message} Spark took it before version 3.0."),
            ),
            other => other,
        });
        Ok(Self { text: text.to_owned(), items: items? })
    }
}

fn unquoted(text: &str) -> impl Iterator<Item = &str> {
    text.split('\'').step_by(2)
}

/// Whether Java's older `SimpleDateFormat` takes the pattern.
fn was_valid(text: &str) -> bool {
    let is_known = |letter: char| !letter.is_ascii_alphabetic() || "GyMdkHmsSEDFwWahKzZYuXL".contains(letter);
    text.matches('\'').count().is_multiple_of(2)
        && unquoted(text).all(|part| part.chars().all(is_known) && !part.contains("XXXX"))
}

struct Compiler<'a> {
    text: &'a str,
    rest: Peekable<Chars<'a>>,
    has_era: bool,
}

impl Compiler<'_> {
    /// Fails on what Java allows and Spark does not.
    fn check_letters(&self, part: &str, purpose: Purpose) -> Result<()> {
        let any_of = |letters: &str| part.chars().find(|letter| letters.contains(*letter));
        let is_long =
            ["GGGGG", "MMMMM", "LLLLL", "EEEEE", "QQQQQ", "qqqqq", "yyyyyyy"].iter().any(|run| part.contains(run));
        let (class, why) = if let Some(letter) = any_of("YWwuec") {
            ("INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN", format!("'{letter}' counts in weeks"))
        } else if let Some(letter) = any_of(if purpose == Purpose::Format { "ABnNp" } else { "ABnNpEFqQ" }) {
            ("INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER", format!("'{letter}' is not allowed here"))
        } else if is_long {
            ("INVALID_DATETIME_PATTERN.LENGTH", "a letter is repeated too often".to_owned())
        } else {
            return Ok(());
        };
        Err(self.error(class, &why))
    }

    /// The items up to the bracket that closes a section, or up to the end, which closes all.
    fn section(&mut self, depth: usize) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        while let Some(next) = self.rest.next() {
            match next {
                '[' if depth < MAX_DEPTH => items.push(Item::Optional(self.section(depth + 1)?)),
                ']' if depth > 0 => break,
                '[' | ']' | '{' | '}' | '#' => return Err(self.invalid(&format!("'{next}' is out of place"))),
                '\'' => self.quoted(&mut items)?,
                letter if letter.is_ascii_alphabetic() => {
                    let count = 1 + std::iter::from_fn(|| self.rest.next_if_eq(&letter)).count();
                    items.push(self.letters(letter, count.try_into().unwrap_or(u8::MAX))?);
                }
                other => items.push(literal(other)),
            }
        }
        reserve_digits(&mut items);
        Ok(items)
    }

    fn quoted(&mut self, items: &mut Vec<Item>) -> Result<()> {
        let before = items.len();
        loop {
            match self.rest.next() {
                None => return Err(self.invalid("a quote is not closed")),
                Some('\'') if self.rest.next_if_eq(&'\'').is_none() => break,
                Some(next) => items.push(literal(next)),
            }
        }
        items.extend((items.len() == before).then_some(literal('\'')));
        Ok(())
    }

    fn letters(&self, letter: char, count: u8) -> Result<Item> {
        let number =
            |field, max_digits, sign| Item::Number(Number { field, min_digits: count, max_digits, sign, reserved: 0 });
        let digits = |field| match count {
            1 => number(field, MAX_DIGITS, Sign::IfNegative),
            _ => number(field, count, Sign::Never),
        };
        let name = |field| Item::Name { field, full: count == 4 };
        let run = || letter.to_string().repeat(count.into());
        let year = if self.has_era { Field::YearOfEra } else { Field::Year };
        Ok(match (letter, count) {
            ('G', ..=4) => name(Field::Era),
            ('y', 2) => Item::TwoDigitYear(year),
            ('y', ..=3) => number(year, MAX_DIGITS, Sign::IfNegative),
            ('y', ..=6) => number(year, MAX_DIGITS, Sign::IfLonger),
            ('Q' | 'q', ..=2) => digits(Field::Quarter),
            ('Q' | 'q', ..=4) => name(Field::Quarter),
            ('M' | 'L', ..=2) => digits(Field::Month),
            ('M' | 'L', ..=4) => name(Field::Month),
            ('d', ..=2) => digits(Field::Day),
            ('D', 2) => number(Field::DayOfYear, 3, Sign::Never),
            ('D', ..=3) => digits(Field::DayOfYear),
            ('E', ..=4) => name(Field::Weekday),
            ('F', 1) => digits(Field::AlignedWeekday),
            ('a', 1) => name(Field::Half),
            ('H', ..=2) => digits(Field::Hour),
            ('k', ..=2) => digits(Field::ClockHour),
            ('K', ..=2) => digits(Field::HourOfHalf),
            ('h', ..=2) => digits(Field::ClockHourOfHalf),
            ('m', ..=2) => digits(Field::Minute),
            ('s', ..=2) => digits(Field::Second),
            ('S', ..=9) => Item::Fraction(count),
            ('X' | 'x', ..=5) => Item::Offset { style: count, zulu: letter == 'X' },
            ('Z', ..=3) => Item::Offset { style: 2, zulu: false },
            ('Z', 5) => Item::Offset { style: 5, zulu: true },
            ('Z', 4) | ('O', 1 | 4) => Item::GmtOffset { full: count == 4 },
            ('V', 2) => Item::ZoneId,
            ('z', ..=4) => Item::ZoneName { full: count == 4 },
            ('v', 1 | 4) | ('g', ..=19) => {
                return Err(SqlError::unsupported(format!("'{}' in the pattern '{}'", run(), self.text)));
            }
            _ => return Err(self.invalid(&format!("'{}' means nothing", run()))),
        })
    }

    fn invalid(&self, why: &str) -> SqlError {
        self.error(UNRECOGNIZED, why)
    }

    fn error(&self, class: &str, why: &str) -> SqlError {
        SqlError::new(class, format!("Unrecognized datetime pattern '{}': {why}.", self.text))
    }
}

fn literal(character: char) -> Item {
    if character.is_ascii() { Item::Ascii(character as u8) } else { Item::Other(character) }
}

fn reserve_digits(items: &mut [Item]) {
    let mut following = 0;
    for item in items.iter_mut().rev() {
        following = match item {
            Item::Number(number) if number.min_digits == number.max_digits => {
                following + usize::from(number.min_digits)
            }
            Item::TwoDigitYear(_) => following + 2,
            Item::Fraction(1) => following + 1,
            Item::Number(number) => {
                number.reserved = following;
                0
            }
            _ => 0,
        };
    }
}
