//! What CSV, JSON and text have in common: files of lines, perhaps compressed, and columns filled from text.
//!
//! A [`Source`] gives a slice of a file as chunks of whole lines. A format's [`Decoder`] appends their records to
//! [`Rows`]. The other way, a format's [`Encoder`] turns rows into text for the one file writer.

mod bytes;
mod charset;
mod column;
mod compression;
mod hadoop_blocks;
mod number;
mod rows;
mod source;
mod times;
mod writer;

use serde::{Deserialize, Serialize};

pub(crate) use self::bytes::{Slice, find, load};
pub(crate) use self::charset::Charset;
pub(crate) use self::column::Column;
use self::compression::Codec;
pub(crate) use self::number::{Plain, big_decimal_type, parse_decimal, wider_number};
pub(crate) use self::rows::{Damage, Decoder, Mode, Rows, batches, malformed};
pub(crate) use self::source::{Chunk, LineEnd, Source};
pub(crate) use self::times::{TimeParser, Times};
pub(crate) use self::writer::{Encoder, check_encoder, file_writer, nullable};
use super::options::{Options, invalid};
use super::store::FileStatus;
use crate::conf::SqlConf;
use crate::error::{Result, SqlError};

/// The longest line or record, or the largest file that is read as one record.
const MAX_RECORD_BYTES: usize = 1 << 30;

/// The options that say how text is laid out in a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Framing {
    /// Without one, lines are written with `\n`, and are read with `\n`, `\r\n` or `\r`.
    pub(crate) line_separator: Option<String>,
    pub(crate) charset: Charset,
    /// For writing. A file that is read has its codec in its name.
    codec: Option<Codec>,
}

impl Framing {
    pub(crate) fn new(options: &mut Options) -> Result<Self> {
        let line_separator = options.take("lineSep");
        if line_separator.as_deref() == Some("") {
            return Err(invalid("lineSep", "", "it cannot be empty"));
        }
        let charset = options.take_any(&["encoding", "charset"]).map(|name| Charset::named(&name)).transpose()?;
        let codec = options.take_any(&["compression", "codec"]).map(|name| Codec::named(&name)).transpose()?;
        Ok(Self { line_separator, charset: charset.unwrap_or(Charset::Utf8), codec: codec.flatten() })
    }

    /// Whether the start of a line can be found from any place in `file`.
    pub(crate) fn is_splittable(&self, file: &FileStatus) -> bool {
        // In `|||`, it is not clear from the middle where `||` begins.
        let overlaps = |bytes: &[u8]| (1..bytes.len()).any(|shift| bytes.starts_with(&bytes[shift..]));
        Codec::of_file(file.location.name()).is_none()
            && !self.charset.is_wide()
            && !self.line_separator.as_ref().is_some_and(|separator| overlaps(separator.as_bytes()))
    }

    /// The ending of the names of written files, such as `.csv.gz`.
    pub(crate) fn extension(&self, format: &str) -> String {
        format!(".{format}{}", self.codec.map_or("", Codec::extension))
    }

    pub(crate) fn written_separator(&self) -> &str {
        self.line_separator.as_deref().unwrap_or("\n")
    }
}

/// Picks the records of a slice from which a schema is inferred.
pub(crate) struct Sample {
    ratio: f64,
    seen: u64,
    random: fastrand::Rng,
}

impl Sample {
    /// So many records are always taken, since they cost next to nothing.
    const FIRST: u64 = 1000;

    /// The option `samplingRatio`.
    pub(crate) fn ratio(options: &mut Options) -> Result<f64> {
        match options.take_parsed::<f64>("samplingRatio")?.unwrap_or(1.0) {
            ratio if ratio > 0.0 => Ok(ratio),
            ratio => Err(invalid("samplingRatio", &ratio.to_string(), "it must be greater than 0")),
        }
    }

    pub(crate) fn new(ratio: f64) -> Self {
        Self { ratio, seen: 0, random: fastrand::Rng::with_seed(1) }
    }

    pub(crate) fn takes_next(&mut self) -> bool {
        self.seen += 1;
        self.ratio > 0.99 || self.seen <= Self::FIRST || self.random.f64() < self.ratio
    }
}

/// Takes an option of which only Spark's default is supported.
pub(crate) fn take_default(options: &mut Options, key: &str, default: &str) -> Result<()> {
    match options.take(key) {
        Some(value) if !value.eq_ignore_ascii_case(default) => {
            Err(SqlError::unsupported(format!("the option {key} = '{value}' (only '{default}')")))
        }
        _ => Ok(()),
    }
}

impl Damage {
    pub(crate) fn new(options: &mut Options, conf: &SqlConf) -> Result<Self> {
        let mode = match options.take("mode") {
            None => Mode::Permissive,
            Some(name) => match name.to_ascii_uppercase().as_str() {
                "PERMISSIVE" => Mode::Permissive,
                "DROPMALFORMED" => Mode::DropMalformed,
                "FAILFAST" => Mode::FailFast,
                _ => return Err(invalid("mode", &name, "it must be PERMISSIVE, DROPMALFORMED or FAILFAST")),
            },
        };
        let column = options.take("columnNameOfCorruptRecord").unwrap_or_else(|| conf.corrupt_record_column.clone());
        Ok(Self { mode, column })
    }
}
