use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use bytes::Bytes;
use parking_lot::Mutex;

use super::BlockId;
use super::disk::SpillFile;
use crate::memory::StorageMemory;
use crate::serializer::SerializerManager;
use crate::{Chunk, TaskError};

/// A [`Chunk`] of any type.
pub(super) trait StoredChunk: Any + Send + Sync {
    fn to_bytes(&self) -> Result<Vec<u8>, TaskError>;
}

impl<C: Chunk> StoredChunk for C {
    fn to_bytes(&self) -> Result<Vec<u8>, TaskError> {
        let mut bytes = Vec::new();
        self.encode(&mut bytes).map(|()| bytes)
    }
}

/// One chunk of a block, wherever it is now.
#[derive(Clone)]
pub(super) enum Piece {
    Memory(Arc<dyn StoredChunk>),
    Disk { file: Arc<SpillFile>, offset: u64, length: usize },
}

impl Piece {
    /// The form in which the chunk is kept on disk and sent to other processes.
    pub(super) fn wrapped(&self, block: BlockId, serializer: &SerializerManager) -> Result<Bytes, TaskError> {
        match self {
            Self::Memory(chunk) => Ok(serializer.wrap(block, chunk.to_bytes()?)),
            Self::Disk { file, offset, length } => Ok(file.read(*offset, *length)?),
        }
    }
}

struct Contents {
    partitions: Vec<Vec<Piece>>,
    memory: StorageMemory,
    file: Option<Arc<SpillFile>>,
}

/// Chunks by partition: the output of one map task, or a broadcast value. It can be spilled while it is written.
pub(super) struct Block {
    id: BlockId,
    contents: Mutex<Contents>,
    /// A copy of the size of `contents.memory`, which can be read while the block is being spilled.
    bytes_in_memory: AtomicUsize,
}

impl Block {
    pub(super) fn new(id: BlockId, partitions: usize, memory: StorageMemory) -> Self {
        let contents = Contents { partitions: vec![Vec::new(); partitions], memory, file: None };
        Self { id, contents: Mutex::new(contents), bytes_in_memory: AtomicUsize::new(0) }
    }

    pub(super) fn push(&self, partition: usize, chunk: Arc<dyn StoredChunk>, size: usize) {
        let mut contents = self.contents.lock();
        contents.partitions[partition].push(Piece::Memory(chunk));
        contents.memory.grow(size);
        self.bytes_in_memory.store(contents.memory.bytes(), Ordering::Relaxed);
    }

    /// The pieces of `partitions` in order, or `None` if the block has no such partitions.
    pub(super) fn pieces(&self, partitions: Range<usize>) -> Option<Vec<Piece>> {
        Some(self.contents.lock().partitions.get(partitions)?.concat())
    }

    pub(super) fn bytes_in_memory(&self) -> usize {
        self.bytes_in_memory.load(Ordering::Relaxed)
    }

    /// Moves every chunk to disk, and returns how many bytes it wrote.
    pub(super) fn spill(
        &self,
        serializer: &SerializerManager,
        new_file: impl FnOnce() -> Result<SpillFile, TaskError>,
    ) -> Result<u64, TaskError> {
        let contents = &mut *self.contents.lock();
        let file = match &mut contents.file {
            Some(file) => file,
            none => none.insert(Arc::new(new_file()?)),
        };
        let mut appender = file.appender()?;
        let mut written = 0;
        for piece in contents.partitions.iter_mut().flatten().filter(|piece| matches!(piece, Piece::Memory(_))) {
            let bytes = piece.wrapped(self.id, serializer)?;
            *piece = Piece::Disk { file: file.clone(), offset: appender.append(&bytes)?, length: bytes.len() };
            written += bytes.len() as u64;
        }
        contents.memory.free();
        self.bytes_in_memory.store(0, Ordering::Relaxed);
        Ok(written)
    }
}
