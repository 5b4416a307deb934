//! Time zones, named as Java names them.

use std::collections::HashMap;
use std::fmt::{self, Write};
use std::str::FromStr;
use std::sync::atomic::{AtomicI32, Ordering};
use std::sync::{LazyLock, OnceLock};

use chrono::{DateTime, Offset, TimeZone as _};
use chrono_tz::{OffsetComponents, TZ_VARIANTS, Tz, TzOffset};
use serde::{Deserialize, Serialize};

use super::calendar::{self, Civil, MICROS_PER_DAY, MICROS_PER_SECOND};
use crate::error::SqlError;

/// A region such as `Europe/Berlin`, or a fixed offset such as `+05:30`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum TimeZone {
    /// Seconds east of Greenwich.
    Fixed(i32),
    Region(Tz),
}

/// Java's three-letter ids that the time zone database lacks or defines otherwise.
const SHORT_IDS: &str = "ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires ART=Africa/Cairo \
    AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka CAT=Africa/Harare CNT=America/St_Johns \
    CST=America/Chicago CTT=Asia/Shanghai EAT=Africa/Addis_Ababa ECT=Europe/Paris IET=America/Indiana/Indianapolis \
    IST=Asia/Kolkata JST=Asia/Tokyo MIT=Pacific/Apia NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi \
    PNT=America/Phoenix PRT=America/Puerto_Rico PST=America/Los_Angeles SST=Pacific/Guadalcanal \
    VST=Asia/Ho_Chi_Minh EST=-05:00 MST=-07:00 HST=-10:00";

/// The short and the full name that Java 17 gives each region in US English, and then those of any summer time.
/// They are from Unicode's CLDR.
static NAMES: LazyLock<HashMap<Tz, Vec<&str>>> = LazyLock::new(|| {
    let lines = include_str!("zone_names.txt").lines().filter_map(|line| line.split_once('|'));
    let named = |(regions, names): (&'static str, &'static str)| {
        regions.split(' ').filter_map(move |region| Some((region.parse().ok()?, names.split('|').collect())))
    };
    lines.flat_map(named).collect()
});

/// chrono-tz lists transitions up to this year. Java applies the last rule for ever.
const LAST_LISTED_YEAR: i64 = 2099;

/// Offsets are remembered for spans of two to this power microseconds, or three days. None changes back within one.
const SPAN_BITS: u32 = 38;

/// How many spans are remembered, half of them before 1970. They reach from 1827 to 2112.
const SPANS: usize = 1 << 15;

impl TimeZone {
    /// The zone in which instants and wall-clock times are the same numbers.
    pub const UTC: Self = Self::Fixed(0);

    pub(crate) fn parse(name: &str) -> Option<Self> {
        if matches!(name, "Z" | "UTC" | "GMT" | "UT" | "Etc/UTC") {
            return Some(Self::UTC);
        }
        let offset = ["UTC", "GMT", "UT"].iter().find_map(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        if offset.starts_with(['+', '-']) {
            return parse_offset(offset).map(Self::Fixed);
        }
        let short = |id: &'static str| id.strip_prefix(name)?.strip_prefix('=');
        match (name.len() == 3).then(|| SHORT_IDS.split_whitespace().find_map(short)).flatten() {
            Some(full_name) => Self::parse(full_name),
            // Java leaves out this one name.
            None => name.parse().ok().filter(|region| *region != Tz::ROC).map(Self::Region),
        }
    }

    /// How many microseconds the wall clock is ahead of UTC at `instant`.
    #[inline]
    pub(crate) fn offset_at(self, instant: i64) -> i64 {
        let seconds = match self {
            Self::Fixed(seconds) => seconds,
            Self::Region(region) => remembered_offset(region, instant),
        };
        i64::from(seconds) * MICROS_PER_SECOND
    }

    /// Appends the name at `instant`, such as `CEST` or in `full` `Central European Summer Time`, if we have it.
    pub(crate) fn write_name(self, out: &mut String, instant: i64, full: bool) -> Option<()> {
        let region = match self {
            Self::UTC => Tz::UTC,
            Self::Fixed(_) => return write!(out, "{self}").ok(),
            Self::Region(region) => region,
        };
        let rule = region_rule(region, instant);
        let is_summer = match region {
            // The database counts their summer time as the standard, and Java does not.
            Tz::Europe__Dublin | Tz::Eire | Tz::Africa__Casablanca | Tz::Africa__El_Aaiun => {
                rule.fix().local_minus_utc() > 0
            }
            _ => rule.dst_offset().num_seconds() > 0,
        };
        let pairs = NAMES.get(&region)?.chunks(2);
        pairs.take(1 + usize::from(is_summer)).next_back().map(|pair| out.push_str(pair[usize::from(full)]))
    }

    /// The wall-clock time at `instant`, unless it overflows.
    #[inline]
    pub(crate) fn checked_to_local(self, instant: i64) -> Option<i64> {
        instant.checked_add(self.offset_at(instant))
    }

    /// The date at `instant`, as days since 1970-01-01.
    #[inline]
    pub(crate) fn day_at(self, instant: i64) -> i64 {
        self.day_and_time(instant).0
    }

    /// The date at `instant`, and the microseconds since midnight on the wall clock.
    #[inline]
    pub(crate) fn day_and_time(self, instant: i64) -> (i64, i64) {
        self.checked_to_local(instant).map(calendar::split).unwrap_or_else(|| {
            // The wall clock of the first and the last instants is past 64 bits.
            let (days, time) = calendar::split(instant);
            let (carry, time) = calendar::split(time + self.offset_at(instant));
            (days + carry, time)
        })
    }

    /// The first instant of a day.
    #[inline]
    pub(crate) fn midnight(self, days: i64) -> Option<i64> {
        self.instant_on(days, 0)
    }

    /// As [`Self::to_instant`], for a day and the microseconds since its midnight.
    #[inline]
    pub(crate) fn instant_on(self, days: i64, time: i64) -> Option<i64> {
        match calendar::join(days, time) {
            Some(local) => self.to_instant(local),
            None => calendar::join(days, time - self.offset_at(days.saturating_mul(MICROS_PER_DAY))),
        }
    }

    /// The instant at which the wall clock shows `local`. As in Java, a time that occurs twice is the earlier one, and
    /// a time that is skipped moves forward by the length of the gap.
    #[inline]
    pub(crate) fn to_instant(self, local: i64) -> Option<i64> {
        let before = self.offset_at(local.saturating_sub(MICROS_PER_DAY));
        let after = self.offset_at(local.saturating_add(MICROS_PER_DAY));
        let use_after = before != after && !self.shows(local, before) && self.shows(local, after);
        local.checked_sub(if use_after { after } else { before })
    }

    /// Moves `instant` by changing its day and its time. The offset is kept if it is valid at the new time.
    #[inline]
    pub(crate) fn adjust(self, instant: i64, change: impl FnOnce(i64, i64) -> (i64, i64)) -> Option<i64> {
        let (offset, (days, time)) = (self.offset_at(instant), self.day_and_time(instant));
        let (days, time) = change(days, time);
        let kept = calendar::join(days, time - offset).filter(|kept| self.offset_at(*kept) == offset);
        kept.or_else(|| self.instant_on(days, time))
    }

    #[inline]
    fn shows(self, local: i64, offset: i64) -> bool {
        self.offset_at(local.saturating_sub(offset)) == offset
    }
}

#[inline]
fn remembered_offset(region: Tz, instant: i64) -> i32 {
    const UNKNOWN: i32 = i32::MIN;
    const VARIES: i32 = i32::MAX;
    static OFFSETS: [OnceLock<Box<[AtomicI32]>>; TZ_VARIANTS.len()] = [const { OnceLock::new() }; TZ_VARIANTS.len()];
    let offsets = OFFSETS[region as usize].get_or_init(|| (0..SPANS).map(|_| AtomicI32::new(UNKNOWN)).collect());
    let span = instant >> SPAN_BITS;
    let Some(slot) = offsets.get((span + SPANS as i64 / 2) as usize) else { return region_offset(region, instant) };
    let mut offset = slot.load(Ordering::Relaxed);
    if offset == UNKNOWN {
        let [first, last] = [span, span + 1].map(|edge| region_offset(region, edge << SPAN_BITS));
        offset = if first == last { first } else { VARIES };
        slot.store(offset, Ordering::Relaxed);
    }
    if offset == VARIES { region_offset(region, instant) } else { offset }
}

#[cold]
fn region_offset(region: Tz, instant: i64) -> i32 {
    region_rule(region, instant).fix().local_minus_utc()
}

fn region_rule(region: Tz, instant: i64) -> TzOffset {
    let (mut days, time) = calendar::split(instant);
    if days >= Civil::new_year(LAST_LISTED_YEAR + 1).days() {
        // Any 28 years within a century hold every layout of a year.
        let year = Civil::of(days).year;
        let layout = |year| (calendar::weekday(Civil::new_year(year).days()), calendar::days_in_month(year, 2));
        let twin = (LAST_LISTED_YEAR - 28..=LAST_LISTED_YEAR).rfind(|twin| layout(*twin) == layout(year));
        days += Civil::new_year(twin.unwrap_or(LAST_LISTED_YEAR)).days() - Civil::new_year(year).days();
    }
    let utc = DateTime::from_timestamp(days * 86_400 + time / MICROS_PER_SECOND, 0)
        .unwrap_or(DateTime::<chrono::Utc>::MIN_UTC);
    region.offset_from_utc_datetime(&utc.naive_utc())
}

/// Reads `+h`, `+hh`, `+hhmm`, `+hhmmss`, `+h:m` or `+hh:mm:ss`.
fn parse_offset(text: &str) -> Option<i32> {
    let (sign, digits) = text.split_at_checked(1)?;
    let parts: Vec<&str> = match digits.len() {
        _ if digits.contains(':') => digits.split(':').collect(),
        1 | 2 => vec![digits],
        4 | 6 => (0..digits.len()).step_by(2).map(|start| digits.get(start..start + 2)).collect::<Option<_>>()?,
        _ => return None,
    };
    if parts.len() > 3 || (parts.len() == 3 && parts[1].len() + parts[2].len() != 4) {
        return None;
    }
    let mut seconds = 0;
    for (part, unit) in parts.iter().zip([3600, 60, 1]) {
        let is_number = part.len() <= 2 && part.bytes().all(|byte| byte.is_ascii_digit());
        seconds += unit * part.parse::<i32>().ok().filter(|value| is_number && *value < 60)?;
    }
    (seconds <= 18 * 3600).then_some(if sign == "-" { -seconds } else { seconds })
}

impl FromStr for TimeZone {
    type Err = SqlError;

    fn from_str(name: &str) -> Result<Self, SqlError> {
        Self::parse(name).ok_or_else(|| {
            let message = format!(
                "The timezone: {name} is invalid. It must be a region such as 'America/Los_Angeles', \
                 or an offset from -18:00 to +18:00."
            );
            SqlError::new("INVALID_TIMEZONE", message)
        })
    }
}

impl fmt::Display for TimeZone {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::UTC => f.write_str("UTC"),
            Self::Region(region) => f.write_str(region.name()),
            Self::Fixed(offset) => {
                let (sign, seconds) = (if offset < 0 { '-' } else { '+' }, offset.abs());
                write!(f, "{sign}{:02}:{:02}", seconds / 3600, seconds / 60 % 60)?;
                if seconds % 60 == 0 { Ok(()) } else { write!(f, ":{:02}", seconds % 60) }
            }
        }
    }
}

impl From<TimeZone> for String {
    fn from(zone: TimeZone) -> Self {
        zone.to_string()
    }
}

impl TryFrom<String> for TimeZone {
    type Error = SqlError;

    fn try_from(name: String) -> Result<Self, SqlError> {
        name.parse()
    }
}
