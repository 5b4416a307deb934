//! A variant as JSON.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Parts, Value, stripped};
use crate::datasource::json::{write_floating, write_string};
use crate::error::Result;
use crate::types::calendar::MICROS_PER_MINUTE;
use crate::types::text::{write_date, write_timestamp};
use crate::types::{TimeZone, decimal};

impl Value<'_> {
    /// Appends the JSON of this value, with its timestamps in `zone`.
    pub fn write_json(self, out: &mut String, zone: TimeZone) -> Result<()> {
        fn quoted(out: &mut String, write: impl FnOnce(&mut String)) {
            out.push('"');
            write(out);
            out.push('"');
        }
        match self {
            Self::Null => out.push_str("null"),
            Self::Boolean(value) => out.push_str(if value { "true" } else { "false" }),
            Self::Long(value) => out.push_str(itoa::Buffer::new().format(value)),
            Self::Float(value) => write_floating(out, value),
            Self::Double(value) => write_floating(out, value),
            Self::Decimal(digits, scale) => {
                let (digits, scale) = stripped(digits, scale);
                decimal::write_plain(out, digits, scale);
            }
            Self::String(text) => write_string(out, text, char::MAX),
            Self::Binary(bytes) => quoted(out, |out| BASE64_STANDARD.encode_string(bytes, out)),
            Self::Date(days) => quoted(out, |out| write_date(out, days.into())),
            Self::Timestamp(instant) => quoted(out, |out| {
                write_timestamp(out, instant, zone);
                let minutes = zone.offset_at(instant) / MICROS_PER_MINUTE;
                let sign = if minutes < 0 { '-' } else { '+' };
                let _ = write!(out, "{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60);
            }),
            Self::TimestampNtz(local) => quoted(out, |out| write_timestamp(out, local, TimeZone::UTC)),
            Self::Uuid(uuid) => quoted(out, |out| out.push_str(&uuid::Uuid::from_u128(uuid).to_string())),
            Self::Array(parts) => write_parts(out, parts, false, zone)?,
            Self::Object(parts) => write_parts(out, parts, true, zone)?,
        }
        Ok(())
    }
}

#[recursive::recursive]
fn write_parts(out: &mut String, parts: Parts, is_object: bool, zone: TimeZone) -> Result<()> {
    out.push(if is_object { '{' } else { '[' });
    for index in 0..parts.len {
        if index > 0 {
            out.push(',');
        }
        if is_object {
            write_string(out, parts.key(index)?, char::MAX);
            out.push(':');
        }
        parts.get(index)?.value()?.write_json(out, zone)?;
    }
    out.push(if is_object { '}' } else { ']' });
    Ok(())
}
