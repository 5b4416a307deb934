use std::any::Any;
use std::collections::VecDeque;
use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;
use std::vec;

use bytes::Bytes;

use super::block::Piece;
use super::{BlockId, BlockManager, BlockManagerId, FetchBlock, Page};
use crate::rpc::{PendingReply, RpcError};
use crate::{Chunk, TaskContext, TaskError};

/// Pages are at most this large, so that the next one travels while the last one is worked on.
const MAX_PAGE_BYTES: u64 = 4 << 20;

/// Bounds the requests in flight when blocks are tiny.
const MAX_REQUESTS: usize = 128;

/// The wanted part of one block.
pub(crate) struct Segment {
    pub(crate) block: BlockId,
    pub(crate) holder: BlockManagerId,
    /// Its size in memory, which stands in for its size on the wire.
    pub(crate) size: u64,
}

/// Why a [`BlockReader`] ended early.
pub(crate) enum ReadError {
    /// The segment at this index could not be had from its holder.
    Unavailable { segment: usize, reason: String },
    /// The task was killed, or a chunk could not be decoded.
    Task(TaskError),
}

/// The page of a remote segment that is on its way.
struct Fetch {
    request: FetchBlock,
    reply: Result<PendingReply<Page>, RpcError>,
}

/// Reads segments in order. Local chunks are cloned as they are; remote ones are fetched ahead, up to a limit.
pub(crate) struct BlockReader<C> {
    manager: Arc<BlockManager>,
    task: TaskContext,
    segments: Arc<[Segment]>,
    partitions: Range<usize>,
    page_bytes: u64,
    /// The next segment to take chunks from, and the one that the chunks below came from.
    next: usize,
    current: usize,
    local: vec::IntoIter<Piece>,
    remote: vec::IntoIter<Bytes>,
    /// One for each remote segment in `next..requested`.
    fetches: VecDeque<Fetch>,
    requested: usize,
    bytes_in_flight: u64,
    chunk: PhantomData<fn() -> C>,
}

impl<C: Chunk> BlockReader<C> {
    pub(crate) fn new(segments: Arc<[Segment]>, partitions: Range<usize>, task: &TaskContext) -> Self {
        let manager = task.env().block_manager.clone();
        let mut reader = Self {
            page_bytes: (manager.max_bytes_in_flight / 5).min(MAX_PAGE_BYTES),
            manager,
            task: task.clone(),
            segments,
            partitions,
            next: 0,
            current: 0,
            local: vec::IntoIter::default(),
            remote: vec::IntoIter::default(),
            fetches: VecDeque::new(),
            requested: 0,
            bytes_in_flight: 0,
            chunk: PhantomData,
        };
        reader.prefetch();
        reader
    }

    fn prefetch(&mut self) {
        while let Some(segment) = self.segments.get(self.requested) {
            if segment.holder != self.manager.id {
                let bytes = self.bytes_in_flight + segment.size.min(self.page_bytes);
                if bytes > self.manager.max_bytes_in_flight || self.fetches.len() == MAX_REQUESTS {
                    return;
                }
                self.bytes_in_flight = bytes;
                let partitions = self.partitions.clone();
                let request = FetchBlock { block: segment.block, partitions, skip: 0, max_bytes: self.page_bytes };
                self.fetches.push_back(Fetch { reply: self.manager.fetch(&segment.holder, &request), request });
            }
            self.requested += 1;
        }
    }

    /// Takes in the next local segment, or the next page of a remote one.
    fn refill(&mut self) -> Result<(), ReadError> {
        self.current = self.next;
        let segment = &self.segments[self.current];
        if segment.holder == self.manager.id {
            let pieces = self.manager.pieces(segment.block, self.partitions.clone());
            self.local = pieces.map_err(|error| self.unavailable(error))?.into_iter();
            self.next += 1;
            return Ok(());
        }
        let Fetch { mut request, reply } = self.fetches.pop_front().expect("one page always fits the limit");
        let page = match reply.and_then(|reply| reply.wait(self.manager.fetch_timeout, || self.task.is_killed())) {
            Ok(page) => page,
            Err(RpcError::Cancelled) => return Err(ReadError::Task(TaskError::Killed)),
            Err(error) => return Err(self.unavailable(error)),
        };
        self.manager.bytes_fetched.add(page.chunks.iter().map(|chunk| chunk.len() as u64).sum());
        if page.is_last {
            self.bytes_in_flight -= segment.size.min(self.page_bytes);
            self.next += 1;
            self.prefetch();
        } else {
            request.skip += page.chunks.len();
            self.fetches.push_front(Fetch { reply: self.manager.fetch(&segment.holder, &request), request });
        }
        self.remote = page.chunks.into_iter();
        Ok(())
    }

    fn read(&mut self) -> Result<Option<C>, ReadError> {
        let wrapped = loop {
            if self.task.is_killed() {
                return Err(ReadError::Task(TaskError::Killed));
            }
            if let Some(bytes) = self.remote.next() {
                break bytes;
            }
            match self.local.next() {
                Some(Piece::Memory(chunk)) => {
                    let chunk = (&*chunk as &dyn Any).downcast_ref::<C>().cloned();
                    let mismatch = || ReadError::Task(TaskError::failed("the block holds chunks of another type"));
                    return chunk.map(Some).ok_or_else(mismatch);
                }
                Some(Piece::Disk { file, offset, length }) => {
                    break file.read(offset, length).map_err(|error| self.unavailable(error))?;
                }
                None if self.next == self.segments.len() => return Ok(None),
                None => self.refill()?,
            }
        };
        let encoded = self.manager.serializer.unwrap(wrapped).map_err(|error| self.unavailable(error))?;
        C::decode(encoded).map(Some).map_err(ReadError::Task)
    }

    fn unavailable(&self, reason: impl ToString) -> ReadError {
        ReadError::Unavailable { segment: self.current, reason: reason.to_string() }
    }

    /// Ends the reading.
    fn abandon(&mut self) {
        self.next = self.segments.len();
        self.local = vec::IntoIter::default();
        self.remote = vec::IntoIter::default();
        self.fetches.clear();
    }
}

impl<C: Chunk> Iterator for BlockReader<C> {
    type Item = Result<C, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.next == self.segments.len() && self.local.len() + self.remote.len() == 0 {
            return None;
        }
        self.read().inspect_err(|_| self.abandon()).transpose()
    }
}
