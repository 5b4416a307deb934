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

/// Compresses blocks on their way to disk or to another process.
#[derive(Clone, Copy, Debug)]
pub(crate) struct SerializerManager {
    compress_shuffle: bool,
    compress_broadcast: bool,
}

impl SerializerManager {
    pub(crate) fn new(conf: &SparkConf) -> Result<Self, ConfError> {
        Ok(Self {
            compress_shuffle: conf.get(&conf::SHUFFLE_COMPRESS)?,
            compress_broadcast: conf.get(&conf::BROADCAST_COMPRESS)?,
        })
    }

    /// Wraps an encoded chunk of `block`. What does not shrink is left as it is.
    pub(crate) fn wrap(&self, block: BlockId, mut encoded: Vec<u8>) -> Bytes {
        let wanted = match block {
            BlockId::Shuffle { .. } => self.compress_shuffle,
            BlockId::Broadcast(_) => self.compress_broadcast,
        };
        // lz4 records the length in 32 bits.
        if wanted && u32::try_from(encoded.len()).is_ok() {
            let mut compressed = lz4_flex::compress_prepend_size(&encoded);
            if compressed.len() < encoded.len() {
                compressed.push(LZ4);
                return compressed.into();
            }
        }
        encoded.push(PLAIN);
        encoded.into()
    }

    /// Undoes [`Self::wrap`].
    pub(crate) fn unwrap(&self, wrapped: Bytes) -> Result<Bytes, String> {
        match wrapped.split_last() {
            Some((&PLAIN, data)) => Ok(wrapped.slice(..data.len())),
            Some((&LZ4, data)) => lz4_flex::decompress_size_prepended(data)
                .map(Bytes::from)
                .map_err(|error| format!("the block is corrupt: {error}")),
            _ => Err("the block is corrupt: it names no known compression".to_owned()),
        }
    }
}
