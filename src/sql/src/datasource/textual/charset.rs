//! The character sets that Spark 4 allows.

use std::borrow::Cow;
use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::{Deserialize, Serialize};

use crate::error::{Result, SqlError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Charset {
    Utf8,
    Ascii,
    Latin1,
    /// Big-endian, unless a byte-order mark says otherwise. It is written with a mark.
    Utf16,
    Utf16Be,
    Utf16Le,
}

impl Charset {
    pub(crate) fn named(name: &str) -> Result<Self> {
        Ok(match name.to_ascii_lowercase().as_str() {
            "utf-8" | "utf8" => Self::Utf8,
            "us-ascii" | "ascii" => Self::Ascii,
            "iso-8859-1" | "latin1" => Self::Latin1,
            "utf-16" => Self::Utf16,
            "utf-16be" => Self::Utf16Be,
            "utf-16le" => Self::Utf16Le,
            _ => {
                let known = "UTF-8, US-ASCII, ISO-8859-1, UTF-16, UTF-16BE and UTF-16LE";
                return Err(SqlError::unsupported(format!("the encoding '{name}' (only {known})")));
            }
        })
    }

    /// Whether the bytes of a line break can occur in other characters.
    pub(super) fn is_wide(self) -> bool {
        matches!(self, Self::Utf16 | Self::Utf16Be | Self::Utf16Le)
    }

    /// `input` in a character set that is not wide, and that set.
    pub(super) fn narrow(self, input: Box<dyn Read + Send>) -> (Box<dyn Read + Send>, Self) {
        let encoding = match self {
            Self::Utf16 | Self::Utf16Be => encoding_rs::UTF_16BE,
            Self::Utf16Le => encoding_rs::UTF_16LE,
            _ => return (input, self),
        };
        (Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).bom_override(true).build(input)), Self::Utf8)
    }

    /// Decodes `bytes`, whose first `decoded` are UTF-8 already. It also says whether any had to become U+FFFD.
    pub(super) fn decode(self, mut bytes: Vec<u8>, decoded: usize) -> (String, bool) {
        if self != Self::Utf8 && !bytes[decoded..].is_ascii() {
            let raw = bytes.split_off(decoded);
            match self {
                Self::Latin1 => bytes.extend_from_slice(encoding_rs::mem::decode_latin1(&raw).as_bytes()),
                // This byte is never valid, and so is replaced below.
                _ => bytes.extend(raw.iter().map(|byte| if byte.is_ascii() { *byte } else { 0xff })),
            }
        }
        match String::from_utf8(bytes) {
            Ok(text) => (text, false),
            Err(error) => (String::from_utf8_lossy(error.as_bytes()).into_owned(), true),
        }
    }

    /// As in Java, a character that the set lacks becomes a question mark.
    pub(crate) fn encode(self, text: &str) -> Cow<'_, [u8]> {
        let narrow = |last: u8| {
            text.chars().map(|c| u8::try_from(c).ok().filter(|byte| *byte <= last).unwrap_or(b'?')).collect()
        };
        match self {
            Self::Utf16 | Self::Utf16Be => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Utf16Le => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            Self::Ascii if !text.is_ascii() => narrow(0x7f),
            Self::Latin1 if !text.is_ascii() => narrow(0xff),
            _ => text.as_bytes().into(),
        }
    }
}
