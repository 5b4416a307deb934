//! The proleptic Gregorian calendar, over the whole range of Spark's dates and timestamps, which exceeds chrono's.

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

/// Java's last year. It is far past the last of any type, and far from where arithmetic on days overflows.
pub const MAX_YEAR: i64 = 999_999_999;

/// The calendar repeats after 400 years, which have this many days.
const DAYS_PER_ERA: i64 = 146_097;
/// The days from 0000-03-01 to 1970-01-01. Counting years from March puts the leap day last.
const EPOCH: i64 = 719_468;
/// Counting from so many eras earlier keeps the numbers positive for any year of 32 bits.
const ERAS_BACK: i64 = 1 << 24;

/// A date by its fields. The month and the day count from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Civil {
    pub year: i64,
    pub month: i64,
    pub day: i64,
}

impl Civil {
    /// The date with these fields, if there is one.
    #[inline]
    pub fn new(year: i64, month: i64, day: i64) -> Option<Self> {
        // Most days are in any month, and the processor cannot guess which month comes next.
        let is_in_month = (1..=28).contains(&day) || (29..=days_in_month(year, month)).contains(&day);
        ((1..=12).contains(&month) && is_in_month).then_some(Self { year, month, day })
    }

    /// The date `days` after 1970-01-01.
    #[inline]
    pub fn of(days: impl Into<i64>) -> Self {
        // Centuries, years and months are each a quotient of the rest before them. Unsigned numbers divide quickest.
        let quarter_days = 4 * (days.into() + EPOCH + ERAS_BACK * DAYS_PER_ERA) as u64 + 3;
        let (century, in_century) =
            (quarter_days / DAYS_PER_ERA as u64, (quarter_days % DAYS_PER_ERA as u64) as u32 | 3);
        let (year, day_of_year) = (in_century / 1461, in_century % 1461 / 4);
        let from_march = (5 * day_of_year + 2) / 153;
        let is_next_year = from_march >= 10;
        Self {
            year: century as i64 * 100 - ERAS_BACK * 400 + i64::from(year) + i64::from(is_next_year),
            month: (from_march + 3 - 12 * u32::from(is_next_year)).into(),
            day: (day_of_year - (153 * from_march + 2) / 5 + 1).into(),
        }
    }

    /// The days since 1970-01-01.
    #[inline]
    pub fn days(self) -> i64 {
        let is_early = i64::from(self.month <= 2);
        let year = (self.year - is_early + ERAS_BACK * 400) as u64;
        let before_month = (153 * (self.month + 12 * is_early - 3) as u32 + 2) / 5;
        let before_year = (year * 1461 / 4 - year / 100 + year / 400) as i64;
        before_year + i64::from(before_month) + self.day - 1 - EPOCH - ERAS_BACK * DAYS_PER_ERA
    }

    /// January 1 of `year`.
    pub fn new_year(year: i64) -> Self {
        Self { year, month: 1, day: 1 }
    }

    /// The last day of the same month.
    pub fn month_end(self) -> Self {
        Self { day: days_in_month(self.year, self.month), ..self }
    }

    /// The months since January of the year 0.
    pub fn months(self) -> i64 {
        self.year * 12 + self.month - 1
    }

    /// The same day `months` later, or the last day of that month if it is shorter.
    #[inline]
    pub fn plus_months(self, months: i64) -> Self {
        let months = self.months() + months;
        let (year, month) = (months.div_euclid(12), months.rem_euclid(12) + 1);
        Self { year, month, day: self.day.min(days_in_month(year, month)) }
    }
}

#[inline]
pub fn days_in_month(year: i64, month: i64) -> i64 {
    match month {
        2 => 28 + i64::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        // Odd months are long until July, and even ones from August.
        _ => 30 + ((month ^ month >> 3) & 1),
    }
}

/// The day of the week, where Monday is 0.
#[inline]
pub fn weekday(days: impl Into<i64>) -> i64 {
    (days.into() + 3).rem_euclid(7)
}

/// The day of the year, from 1.
#[inline]
pub fn day_of_year(days: i64) -> i64 {
    days - Civil::new_year(Civil::of(days).year).days() + 1
}

/// The Thursday of the same week, which decides the week's number and year in ISO 8601.
pub fn iso_thursday(days: i32) -> i64 {
    i64::from(days) - weekday(days) + 3
}

/// A wall-clock time as days since 1970-01-01 and microseconds since midnight.
#[inline]
pub fn split(micros: i64) -> (i64, i64) {
    (micros.div_euclid(MICROS_PER_DAY), micros.rem_euclid(MICROS_PER_DAY))
}

/// The inverse of [`split`], unless it overflows.
#[inline]
pub fn join(days: i64, time: i64) -> Option<i64> {
    (i128::from(days) * i128::from(MICROS_PER_DAY) + i128::from(time)).try_into().ok()
}
