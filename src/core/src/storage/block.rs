//! One block: how it is written, evicted and read.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use bytes::Bytes;
use firesteel_scheduler::RddId;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::disk::SpillFile;
use super::{AnyChunk, BlockId, BlockManager, StorageLevel};
use crate::memory::{Evict, MemoryManager, StorageMemory};
use crate::serializer::SerializerManager;
use crate::status::BlockSize;
use crate::{Chunks, TaskError};

/// What a piece costs beside its rows, which matters when a shuffle has very many small ones.
const PIECE_OVERHEAD: usize = 128;

/// The most that a writer adds between two looks at the budget. Without this, a full budget would cost a write to
/// disk for each chunk.
const MAX_UNSETTLED: usize = 1 << 20;

/// One chunk of a block, wherever it is now.
#[derive(Clone)]
enum Piece {
    Chunk(AnyChunk),
    /// Encoded and perhaps compressed, as it is on disk and between processes.
    Wrapped(Bytes),
    Disk {
        offset: u64,
        length: usize,
    },
}

struct Contents {
    /// It is first, so that it is not counted while the pieces are being dropped.
    memory: StorageMemory,
    partitions: Vec<Vec<Piece>>,
    /// The partition and index of each piece that is in memory.
    resident: Vec<(usize, usize)>,
    file: Option<Arc<SpillFile>>,
}

/// Chunks by partition. It can be evicted while it is written or read.
pub(crate) struct Block {
    pub(super) id: BlockId,
    pub(super) level: StorageLevel,
    /// Tells this block from another that has had its id.
    pub(super) serial: u64,
    serializer: SerializerManager,
    manager: Weak<BlockManager>,
    contents: Mutex<Contents>,
    /// It did not fit, and its level has no disk. It lives on only for those that are reading it.
    is_discarded: AtomicBool,
}

impl Block {
    pub(super) fn num_partitions(&self) -> usize {
        self.contents.lock().partitions.len()
    }

    pub(super) fn size(&self) -> BlockSize {
        let contents = self.contents.lock();
        BlockSize { memory: contents.memory.bytes() as u64, disk: contents.file.as_ref().map_or(0, |file| file.size()) }
    }

    pub(super) fn touch(&self) {
        self.contents.lock().memory.touch();
    }

    pub(super) fn is_discarded(&self) -> bool {
        self.is_discarded.load(Ordering::SeqCst)
    }

    /// All its chunks, in order.
    pub(crate) fn chunks(self: Arc<Self>) -> Chunks<AnyChunk> {
        let mut cursor = Cursor::whole(self);
        Box::new(std::iter::from_fn(move || cursor.next_chunk().transpose()))
    }

    /// Moves every piece to disk.
    fn spill(&self) -> Result<(), TaskError> {
        let contents = &mut *self.contents.lock();
        let Some(manager) = self.manager.upgrade().filter(|_| !contents.resident.is_empty()) else { return Ok(()) };
        let file = match &mut contents.file {
            Some(file) => file,
            none => none.insert(Arc::new(manager.new_spill_file()?)),
        };
        // A reader of one partition then reads one stretch of the file.
        contents.resident.sort_unstable();
        let mut appender = file.appender()?;
        let mut placed = Vec::with_capacity(contents.resident.len());
        for &(partition, index) in &contents.resident {
            let bytes = match &contents.partitions[partition][index] {
                Piece::Chunk(chunk) => self.serializer.wrap(self.id, chunk.encode()?).into(),
                Piece::Wrapped(bytes) => bytes.clone(),
                Piece::Disk { .. } => unreachable!("a piece on disk is not resident"),
            };
            placed.push(Piece::Disk { offset: appender.append(&bytes)?, length: bytes.len() });
        }
        manager.counters.spilled.add(appender.finish()?);
        for ((partition, index), piece) in contents.resident.drain(..).zip(placed) {
            contents.partitions[partition][index] = piece;
        }
        contents.memory.free();
        Ok(())
    }
}

impl Evict for Block {
    fn evict(self: Arc<Self>) -> Result<(), TaskError> {
        if !self.level.use_disk {
            self.is_discarded.store(true, Ordering::SeqCst);
            if let Some(manager) = self.manager.upgrade() {
                manager.discard(&self);
            }
            if Arc::strong_count(&self) == 1 {
                return Ok(());
            }
        }
        self.spill()
    }
}

/// Fills a new block, which nobody can find until it is published.
pub(crate) struct BlockWriter {
    block: Arc<Block>,
    memory: Arc<MemoryManager>,
    /// The dataset that the block counts as a cached partition of.
    rdd: Option<RddId>,
    unsettled: usize,
}

impl BlockWriter {
    /// With a `level`, the block is a cached partition. Without one, it goes to disk before any that is.
    pub(crate) fn new(
        manager: &Arc<BlockManager>,
        id: BlockId,
        partitions: usize,
        level: Option<StorageLevel>,
    ) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let memory = manager.memory().clone();
        let rdd = match id {
            BlockId::Rdd { rdd, .. } => level.map(|_| rdd),
            _ => None,
        };
        let block = Arc::<Block>::new_cyclic(|this| Block {
            id,
            level: level.unwrap_or(StorageLevel::MEMORY_AND_DISK),
            serial: SERIAL.fetch_add(1, Ordering::Relaxed),
            serializer: manager.serializer,
            manager: Arc::downgrade(manager),
            contents: Mutex::new(Contents {
                memory: StorageMemory::new(&memory, this.clone(), rdd),
                partitions: vec![Vec::new(); partitions],
                resident: Vec::new(),
                file: None,
            }),
            is_discarded: AtomicBool::new(false),
        });
        Self { block, memory, rdd, unsettled: 0 }
    }

    /// Adds a chunk to one of the block's partitions.
    pub(crate) fn push(&mut self, partition: usize, chunk: AnyChunk) -> Result<(), TaskError> {
        let Block { id, level, serializer, .. } = &*self.block;
        if level.deserialized && level.use_memory {
            return self.add(partition, chunk.memory_size(), Piece::Chunk(chunk));
        }
        self.push_wrapped(partition, serializer.wrap(*id, chunk.encode()?).into_boxed_slice().into())
    }

    /// Adds bytes that are kept, and given to other processes, as they are.
    pub(crate) fn push_wrapped(&mut self, partition: usize, bytes: Bytes) -> Result<(), TaskError> {
        self.add(partition, bytes.len(), Piece::Wrapped(bytes))
    }

    /// Whether the block cannot be kept. What has been pushed can still be read.
    pub(super) fn is_discarded(&self) -> bool {
        self.block.is_discarded()
    }

    pub(crate) fn finish(mut self) -> Result<Arc<Block>, TaskError> {
        self.settle().map(|()| self.block)
    }

    fn add(&mut self, partition: usize, size: usize, piece: Piece) -> Result<(), TaskError> {
        {
            let contents = &mut *self.block.contents.lock();
            let pieces = &mut contents.partitions[partition];
            // Most partitions of a shuffle get one chunk, and a `Vec` would make room for four.
            pieces.reserve_exact(usize::from(pieces.is_empty()));
            contents.resident.push((partition, pieces.len()));
            pieces.push(piece);
            contents.memory.grow(size + PIECE_OVERHEAD);
        }
        self.unsettled += size + PIECE_OVERHEAD;
        if self.unsettled < MAX_UNSETTLED.min(self.memory.budget() / 64) { Ok(()) } else { self.settle() }
    }

    /// Brings the process back within its budget.
    fn settle(&mut self) -> Result<(), TaskError> {
        self.unsettled = 0;
        let Some(rdd) = self.rdd else { return self.memory.enforce_budget() };
        let level = self.block.level;
        if level.use_memory && (self.is_discarded() || self.memory.make_room_for(rdd)?) {
            return Ok(());
        }
        self.block.is_discarded.fetch_or(!level.use_disk, Ordering::SeqCst);
        if level.use_disk { self.block.spill() } else { Ok(()) }
    }
}

/// The chunks of a block that are still to be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The partitions that are wanted.
    pub partitions: Range<usize>,
    /// How many chunks of the first have been read.
    pub skip: usize,
}

/// Reads a block piece by piece, so that it keeps nothing in memory that eviction has freed.
pub(crate) struct Cursor {
    block: Arc<Block>,
    position: Position,
    open_file: Option<File>,
}

impl Cursor {
    /// `None` if the block has no such partitions.
    pub(super) fn new(block: Arc<Block>, position: Position) -> Option<Self> {
        (position.partitions.end <= block.num_partitions()).then_some(Self { block, position, open_file: None })
    }

    pub(crate) fn whole(block: Arc<Block>) -> Self {
        Self { position: Position { partitions: 0..block.num_partitions(), skip: 0 }, block, open_file: None }
    }

    /// The position of the next chunk, if there is one.
    pub(super) fn position(&mut self) -> Option<Position> {
        self.peek().map(|_| self.position.clone())
    }

    pub(super) fn next_chunk(&mut self) -> Result<Option<AnyChunk>, TaskError> {
        Ok(match self.next()? {
            Some(Loaded::Chunk(chunk)) => Some(chunk),
            Some(Loaded::Wrapped(bytes)) => {
                Some(AnyChunk::from_encoded(self.block.serializer.unwrap(bytes).map_err(TaskError::failed)?))
            }
            None => None,
        })
    }

    /// The next chunk as it is sent to other processes, and its partition.
    pub(crate) fn next_wrapped(&mut self) -> Result<Option<(usize, Bytes)>, TaskError> {
        let bytes = match self.next()? {
            Some(Loaded::Chunk(chunk)) => self.block.serializer.wrap(self.block.id, chunk.encode()?).into(),
            Some(Loaded::Wrapped(bytes)) => bytes,
            None => return Ok(None),
        };
        Ok(Some((self.position.partitions.start, bytes)))
    }

    fn peek(&mut self) -> Option<(Piece, Option<Arc<SpillFile>>)> {
        let contents = self.block.contents.lock();
        let Position { partitions, skip } = &mut self.position;
        while partitions.start < partitions.end {
            if let Some(piece) = contents.partitions[partitions.start].get(*skip) {
                return Some((piece.clone(), contents.file.clone()));
            }
            (partitions.start, *skip) = (partitions.start + 1, 0);
        }
        None
    }

    fn next(&mut self) -> Result<Option<Loaded>, TaskError> {
        let Some((piece, file)) = self.peek() else { return Ok(None) };
        self.position.skip += 1;
        Ok(Some(match piece {
            Piece::Chunk(chunk) => Loaded::Chunk(chunk),
            Piece::Wrapped(bytes) => Loaded::Wrapped(bytes),
            Piece::Disk { offset, length } => {
                let file = file.expect("a block with pieces on disk has a file");
                Loaded::Wrapped(file.read(&mut self.open_file, offset, length)?)
            }
        }))
    }
}

/// A piece in memory.
enum Loaded {
    Chunk(AnyChunk),
    Wrapped(Bytes),
}
