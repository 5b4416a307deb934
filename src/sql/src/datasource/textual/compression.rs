//! Hadoop's codecs for whole files.

use std::io::{self, Read, Write};

use serde::{Deserialize, Serialize};

use super::hadoop_blocks::{Algorithm, BlockReader, BlockWriter};
use crate::error::{Result, SqlError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Codec {
    Gzip,
    Bzip2,
    Deflate,
    Zstd,
    Snappy,
    Lz4,
}

impl Codec {
    /// The codec with this short name, or with this name of a Hadoop class.
    pub(super) fn named(name: &str) -> Result<Option<Self>> {
        let class = name.strip_prefix("org.apache.hadoop.io.compress.").and_then(|class| class.strip_suffix("Codec"));
        Ok(Some(match class.unwrap_or(name).to_ascii_lowercase().as_str() {
            "none" | "uncompressed" => return Ok(None),
            "gzip" => Self::Gzip,
            "bzip2" => Self::Bzip2,
            "deflate" | "default" => Self::Deflate,
            "zstd" | "zstandard" => Self::Zstd,
            "snappy" => Self::Snappy,
            "lz4" => Self::Lz4,
            _ => {
                let known = "none, uncompressed, bzip2, deflate, gzip, lz4, snappy, zstd";
                let message = format!("The codec {name} is not available. Available codecs are {known}.");
                return Err(SqlError::new("CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION", message));
            }
        }))
    }

    /// The codec that a file's name ends with.
    pub(super) fn of_file(name: &str) -> Option<Self> {
        Some(match name.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
            "gz" | "gzip" => Self::Gzip,
            "bz2" => Self::Bzip2,
            "deflate" => Self::Deflate,
            "zst" | "zstd" => Self::Zstd,
            "snappy" => Self::Snappy,
            "lz4" => Self::Lz4,
            _ => return None,
        })
    }

    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Gzip => ".gz",
            Self::Bzip2 => ".bz2",
            Self::Deflate => ".deflate",
            Self::Zstd => ".zst",
            Self::Snappy => ".snappy",
            Self::Lz4 => ".lz4",
        }
    }

    pub(super) fn decompress(self, input: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(input)),
            Self::Bzip2 => Box::new(bzip2::read::MultiBzDecoder::new(input)),
            Self::Deflate => Box::new(flate2::read::ZlibDecoder::new(input)),
            Self::Zstd => Box::new(zstd::Decoder::new(input)?),
            Self::Snappy => Box::new(BlockReader::new(input, Algorithm::Snappy)),
            Self::Lz4 => Box::new(BlockReader::new(input, Algorithm::Lz4)),
        })
    }
}

/// Compresses on the way to `W`, at Hadoop's levels.
pub(super) enum Compressor<W: Write> {
    None(W),
    Gzip(flate2::write::GzEncoder<W>),
    Bzip2(bzip2::write::BzEncoder<W>),
    Deflate(flate2::write::ZlibEncoder<W>),
    Zstd(zstd::Encoder<'static, W>),
    Blocks(BlockWriter<W>),
}

impl<W: Write> Compressor<W> {
    pub(super) fn new(codec: Option<Codec>, out: W) -> io::Result<Self> {
        Ok(match codec {
            None => Self::None(out),
            Some(Codec::Gzip) => Self::Gzip(flate2::write::GzEncoder::new(out, Default::default())),
            Some(Codec::Bzip2) => Self::Bzip2(bzip2::write::BzEncoder::new(out, bzip2::Compression::best())),
            Some(Codec::Deflate) => Self::Deflate(flate2::write::ZlibEncoder::new(out, Default::default())),
            Some(Codec::Zstd) => Self::Zstd(zstd::Encoder::new(out, zstd::DEFAULT_COMPRESSION_LEVEL)?),
            Some(Codec::Snappy) => Self::Blocks(BlockWriter::new(out, Algorithm::Snappy)),
            Some(Codec::Lz4) => Self::Blocks(BlockWriter::new(out, Algorithm::Lz4)),
        })
    }

    pub(super) fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
        match self {
            Self::None(out) => out.write_all(bytes),
            Self::Gzip(encoder) => encoder.write_all(bytes),
            Self::Bzip2(encoder) => encoder.write_all(bytes),
            Self::Deflate(encoder) => encoder.write_all(bytes),
            Self::Zstd(encoder) => encoder.write_all(bytes),
            Self::Blocks(encoder) => encoder.write_all(bytes),
        }
    }

    /// Where the bytes go, and about how much memory the codec holds.
    pub(super) fn output(&self) -> (&W, usize) {
        match self {
            Self::None(out) => (out, 0),
            Self::Gzip(encoder) => (encoder.get_ref(), 400 << 10),
            Self::Bzip2(encoder) => (encoder.get_ref(), 8 << 20),
            Self::Deflate(encoder) => (encoder.get_ref(), 400 << 10),
            Self::Zstd(encoder) => (encoder.get_ref(), 4 << 20),
            Self::Blocks(encoder) => (&encoder.out, 0),
        }
    }

    pub(super) fn finish(self) -> io::Result<W> {
        match self {
            Self::None(out) => Ok(out),
            Self::Gzip(encoder) => encoder.finish(),
            Self::Bzip2(encoder) => encoder.finish(),
            Self::Deflate(encoder) => encoder.finish(),
            Self::Zstd(encoder) => encoder.finish(),
            Self::Blocks(encoder) => encoder.finish(),
        }
    }
}
