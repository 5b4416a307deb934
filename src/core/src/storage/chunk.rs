use std::any::Any;
use std::sync::Arc;

use bytes::Bytes;

use crate::{Chunk, Chunks, TaskError};

trait Erased: Any + Send + Sync {
    fn encode_to(&self, out: &mut Vec<u8>) -> Result<(), TaskError>;
}

impl<C: Chunk> Erased for C {
    fn encode_to(&self, out: &mut Vec<u8>) -> Result<(), TaskError> {
        self.encode(out)
    }
}

/// A [`Chunk`] whose type only its reader knows: the chunk itself, or its encoding. Clones share it.
#[derive(Clone)]
pub struct AnyChunk {
    form: Form,
    memory_size: usize,
}

#[derive(Clone)]
enum Form {
    Value(Arc<dyn Erased>),
    Encoded(Bytes),
}

impl AnyChunk {
    pub(crate) fn new<C: Chunk>(chunk: C) -> Self {
        Self { memory_size: chunk.memory_size(), form: Form::Value(Arc::new(chunk)) }
    }

    /// The chunk that [`Self::encode`] made `bytes` of. They should begin at the start of their allocation.
    pub fn from_encoded(bytes: Bytes) -> Self {
        Self { memory_size: bytes.len(), form: Form::Encoded(bytes) }
    }

    /// The bytes of memory that it keeps alive.
    pub fn memory_size(&self) -> usize {
        self.memory_size
    }

    /// Its form for disk and for other processes.
    pub fn encode(&self) -> Result<Vec<u8>, TaskError> {
        match &self.form {
            Form::Value(chunk) => {
                let mut bytes = Vec::new();
                chunk.encode_to(&mut bytes).map(|()| bytes)
            }
            Form::Encoded(bytes) => Ok(bytes.to_vec()),
        }
    }

    pub(crate) fn into_chunk<C: Chunk>(self) -> Result<C, TaskError> {
        match self.form {
            Form::Value(chunk) => {
                let chunk = (chunk as Arc<dyn Any + Send + Sync>).downcast();
                chunk.map(Arc::unwrap_or_clone).map_err(|_| TaskError::failed("the block holds chunks of another type"))
            }
            Form::Encoded(bytes) => C::decode(bytes),
        }
    }
}

/// Gives `chunks` their type back.
pub(crate) fn typed<C: Chunk>(chunks: Chunks<AnyChunk>) -> Chunks<C> {
    Box::new(chunks.map(|chunk| chunk?.into_chunk()))
}
