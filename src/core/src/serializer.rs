use std::str::FromStr;

use bytes::Bytes;
use firesteel_conf::{ConfError, SparkConf};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::storage::BlockId;
use crate::{TaskError, conf};

/// Encodes stages and partitions, with postcard.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Serializer;

impl Serializer {
    pub(crate) fn serialize(&self, value: &impl Serialize) -> Result<Bytes, TaskError> {
        Ok(postcard::to_stdvec(value).map_err(TaskError::not_serializable)?.into())
    }

    pub(crate) fn deserialize<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, TaskError> {
        postcard::from_bytes(bytes).map_err(TaskError::not_serializable)
    }
}

// The tag is the last byte, so that the data keeps the alignment of its allocation.
const PLAIN: u8 = 0;
const LZ4: u8 = 1;
const ZSTD: u8 = 2;
const SNAPPY: u8 = 3;

/// `spark.io.compression.codec`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum CompressionCodec {
    Lz4 = LZ4,
    Zstd = ZSTD,
    Snappy = SNAPPY,
}

impl FromStr for CompressionCodec {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name.to_ascii_lowercase().as_str() {
            "lz4" | "org.apache.spark.io.lz4compressioncodec" => Ok(Self::Lz4),
            "zstd" | "org.apache.spark.io.zstdcompressioncodec" => Ok(Self::Zstd),
            "snappy" | "org.apache.spark.io.snappycompressioncodec" => Ok(Self::Snappy),
            _ => Err("must be lz4, zstd or snappy"),
        }
    }
}

/// Compresses blocks on their way to disk or to another process.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SerializerManager {
    codec: CompressionCodec,
    zstd_level: i32,
    compress_shuffle: bool,
    compress_broadcast: bool,
    compress_rdd: bool,
}

impl SerializerManager {
    pub(crate) fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        Ok(Self {
            codec: conf.get(&conf::COMPRESSION_CODEC)?,
            zstd_level: conf.get(&conf::ZSTD_LEVEL)?,
            compress_shuffle: conf.get(&conf::SHUFFLE_COMPRESS)?,
            compress_broadcast: conf.get(&conf::BROADCAST_COMPRESS)?,
            compress_rdd: conf.get(&conf::RDD_COMPRESS)?,
        })
    }

    /// Wraps an encoded chunk of `block`. What does not shrink is left as it is.
    pub(crate) fn wrap(&self, block: BlockId, encoded: Vec<u8>) -> Vec<u8> {
        let wanted = match block {
            BlockId::Shuffle { .. } => self.compress_shuffle,
            BlockId::Broadcast { .. } => self.compress_broadcast,
            BlockId::Rdd { .. } => self.compress_rdd,
        };
        let smaller = wanted.then(|| self.compress(&encoded)).flatten().filter(|it| it.len() < encoded.len());
        let (mut wrapped, tag) = smaller.map_or((encoded, PLAIN), |compressed| (compressed, self.codec as u8));
        wrapped.reserve_exact(1);
        wrapped.push(tag);
        wrapped
    }

    /// `None` if the codec cannot take that much: lz4 and snappy record the length in 32 bits.
    fn compress(&self, data: &[u8]) -> Option<Vec<u8>> {
        match self.codec {
            CompressionCodec::Lz4 => u32::try_from(data.len()).ok().map(|_| lz4_flex::compress_prepend_size(data)),
            CompressionCodec::Zstd => zstd::bulk::compress(data, self.zstd_level).ok(),
            CompressionCodec::Snappy => snap::raw::Encoder::new().compress_vec(data).ok(),
        }
    }

    /// Undoes [`Self::wrap`].
    pub(crate) fn unwrap(&self, wrapped: Bytes) -> Result<Bytes, String> {
        let corrupt = |cause: &dyn std::fmt::Display| format!("the block is corrupt: {cause}");
        let decompressed = match wrapped.split_last() {
            Some((&PLAIN, data)) => return Ok(wrapped.slice(..data.len())),
            Some((&LZ4, data)) => lz4_flex::decompress_size_prepended(data).map_err(|error| corrupt(&error)),
            Some((&ZSTD, data)) => {
                let length = zstd::zstd_safe::get_frame_content_size(data).map_err(|error| corrupt(&error))?;
                zstd::bulk::decompress(data, length.unwrap_or(0) as usize).map_err(|error| corrupt(&error))
            }
            Some((&SNAPPY, data)) => snap::raw::Decoder::new().decompress_vec(data).map_err(|error| corrupt(&error)),
            _ => Err(corrupt(&"it names no known compression")),
        };
        decompressed.map(Bytes::from)
    }
}
