use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::vec;

use bytes::Bytes;

use super::transfer::{MAX_PAGE_BYTES, Request};
use super::{AnyChunk, BlockId, BlockManager, BlockManagerId, Cursor, FetchBlock, Page, Position};
use crate::rpc::RpcError;
use crate::{TaskContext, TaskError};

/// Bounds the requests in flight when blocks are tiny.
const MAX_REQUESTS: usize = 128;

/// A reader fetches ahead at most this part of its task's share of memory. Such buffers are outside the budget, they
/// exist at both ends, and a join has two readers.
const SHARE_IN_FLIGHT: u64 = 8;

/// Less than this in flight would cost a round trip for every few rows.
const MIN_IN_FLIGHT: u64 = 256 << 10;

/// The wanted part of one block.
pub(crate) struct Segment {
    pub(crate) block: BlockId,
    pub(crate) holder: BlockManagerId,
    /// Its size in memory, which stands in for its size on the wire.
    pub(crate) size: u64,
}

/// Why a [`BlockReader`] ended early.
pub(crate) enum ReadError {
    /// A segment could not be had from its holder.
    Unavailable { holder: BlockManagerId, reason: String },
    /// The task was killed.
    Killed,
}

/// Says where a segment's block has moved to, if it has.
type Relocate = Box<dyn Fn(&Segment) -> Option<BlockManagerId> + Send>;

/// A segment that is next, or nearly.
struct Upcoming {
    segment: Segment,
    position: Position,
    /// The page that is on its way, if the segment is remote.
    page: Option<Request<Page>>,
    /// What it counts for in `bytes_in_flight`.
    reserved: u64,
}

/// Reads segments in order. Local chunks are cloned as they are; remote ones are fetched ahead, up to a limit.
pub(crate) struct BlockReader {
    manager: Arc<BlockManager>,
    task: TaskContext,
    partitions: Range<usize>,
    relocate: Relocate,
    max_in_flight: u64,
    page_bytes: u64,
    bytes_in_flight: u64,
    later: VecDeque<Segment>,
    upcoming: VecDeque<Upcoming>,
    local: Option<Cursor>,
    remote: vec::IntoIter<(usize, Bytes)>,
    /// Where `local` or `remote` came from.
    holder: BlockManagerId,
}

impl BlockReader {
    pub(crate) fn new(
        segments: Vec<Segment>,
        partitions: Range<usize>,
        relocate: Relocate,
        task: &TaskContext,
    ) -> Self {
        let manager = task.env().block_manager.clone();
        let affordable = (task.memory().share() as u64 / SHARE_IN_FLIGHT).max(MIN_IN_FLIGHT);
        let max_in_flight = manager.max_bytes_in_flight.min(affordable);
        let mut reader = Self {
            holder: manager.id.clone(),
            manager,
            task: task.clone(),
            partitions,
            relocate,
            max_in_flight,
            page_bytes: (max_in_flight / 5).min(MAX_PAGE_BYTES),
            bytes_in_flight: 0,
            later: segments.into(),
            upcoming: VecDeque::new(),
            local: None,
            remote: vec::IntoIter::default(),
        };
        reader.prefetch();
        reader
    }

    fn prefetch(&mut self) {
        while self.upcoming.len() < MAX_REQUESTS
            && self.bytes_in_flight + self.page_bytes <= self.max_in_flight
            && let Some(segment) = self.later.pop_front()
        {
            let upcoming = self.begin(segment, Position { partitions: self.partitions.clone(), skip: 0 });
            self.upcoming.push_back(upcoming);
        }
    }

    fn begin(&mut self, segment: Segment, position: Position) -> Upcoming {
        let page = (segment.holder != self.manager.id).then(|| {
            let fetch =
                FetchBlock { block: segment.block, position: Some(position.clone()), max_bytes: self.page_bytes };
            self.manager.request(&segment.holder, &fetch)
        });
        let reserved = if page.is_some() { segment.size.min(self.page_bytes) } else { 0 };
        self.bytes_in_flight += reserved;
        Upcoming { segment, position, page, reserved }
    }

    /// Takes in a local segment, or the next page of a remote one.
    fn take_in(&mut self, Upcoming { segment, position, page, reserved }: Upcoming) -> Result<(), ReadError> {
        self.bytes_in_flight -= reserved;
        self.holder = segment.holder.clone();
        let rest = match page.map(|page| self.manager.await_page(page, Some(&self.task))) {
            None => {
                let found = self.manager.cursor(segment.block, Some(position));
                self.local = Some(found.map_err(|error| self.unavailable(error))?.1);
                None
            }
            Some(Ok(page)) => {
                self.remote = page.chunks.into_iter();
                page.rest.map(|rest| (segment, rest))
            }
            Some(Err(RpcError::Cancelled)) => return Err(ReadError::Killed),
            // A copy has the same chunks in the same places, so the reading goes on where it was.
            Some(Err(error)) => {
                let holder = (self.relocate)(&segment).ok_or_else(|| self.unavailable(error))?;
                Some((Segment { holder, ..segment }, position))
            }
        };
        if let Some((segment, position)) = rest {
            let upcoming = self.begin(segment, position);
            self.upcoming.push_front(upcoming);
        }
        self.prefetch();
        Ok(())
    }

    fn read(&mut self) -> Result<Option<AnyChunk>, ReadError> {
        loop {
            if let Some((_, wrapped)) = self.remote.next() {
                let encoded = self.manager.serializer.unwrap(wrapped).map_err(|error| self.unavailable(error))?;
                return Ok(Some(AnyChunk::from_encoded(encoded)));
            }
            if let Some(mut cursor) = self.local.take()
                && let Some(chunk) = cursor.next_chunk().map_err(|error: TaskError| self.unavailable(error))?
            {
                self.local = Some(cursor);
                return Ok(Some(chunk));
            }
            let Some(next) = self.upcoming.pop_front() else { return Ok(None) };
            self.take_in(next)?;
        }
    }

    fn unavailable(&self, reason: impl ToString) -> ReadError {
        ReadError::Unavailable { holder: self.holder.clone(), reason: reason.to_string() }
    }

    /// Ends the reading.
    fn abandon(&mut self) {
        self.later.clear();
        self.upcoming.clear();
        (self.local, self.remote) = Default::default();
    }
}

impl Iterator for BlockReader {
    type Item = Result<AnyChunk, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let chunk = self.read().transpose()?;
        Some(
            chunk
                .and_then(|chunk| if self.task.is_killed() { Err(ReadError::Killed) } else { Ok(chunk) })
                .inspect_err(|_| self.abandon()),
        )
    }
}
