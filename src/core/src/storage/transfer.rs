//! Blocks between processes: serving them in pages, and fetching them from peers that may be gone or frozen.

use std::cell::Cell;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Block, BlockId, BlockManager, BlockManagerId, BlockWriter, Cursor, Position, StorageLevel, is_killed};
use crate::rpc::{CANCEL_CHECK, Call, Connection, Message, PendingReply, Ping, RpcError};
use crate::{TaskContext, TaskError};

/// Pages are at most this large, so that the next one travels while the last one is worked on.
pub(super) const MAX_PAGE_BYTES: u64 = 4 << 20;

/// Asks for the next chunks of a block.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FetchBlock {
    /// The block.
    pub block: BlockId,
    /// Its chunks that are wanted. `None` is all.
    pub position: Option<Position>,
    /// The page ends with the chunk that reaches this size.
    pub max_bytes: u64,
}

/// The answer to [`FetchBlock`].
#[derive(Debug, Serialize, Deserialize)]
pub struct Page {
    /// Chunks, encoded and perhaps compressed, each with its partition.
    pub chunks: Vec<(usize, Bytes)>,
    /// What to ask for next, unless this page is the last.
    pub rest: Option<Position>,
    /// How many partitions the block has.
    pub num_partitions: usize,
    /// It changes if the block is evicted and made again, perhaps with other rows.
    pub serial: u64,
}

impl Message for FetchBlock {
    const ENDPOINT: &'static str = "fetch-block";
    type Reply = Page;
}

/// A request to a peer, on its way.
pub(super) struct Request<R>(Result<(Arc<Connection>, PendingReply<R>), RpcError>);

impl BlockManager {
    pub(super) fn serve(self: &Arc<Self>) {
        let this = self.clone();
        self.rpc.set_endpoint(move |request: FetchBlock, call| {
            let (block, manager) = (request.block, this.clone());
            let answer = move || manager.answer(request, call);
            // A piece of a broadcast is passed on as soon as it has arrived.
            let mut store = this.store.lock();
            match store.claimed.get_mut(&block).filter(|_| matches!(block, BlockId::Broadcast { .. })) {
                Some(waiters) => waiters.push(Box::new(answer)),
                None => {
                    drop(store);
                    answer();
                }
            }
        });
    }

    /// Fails fetches from an executor now. A pod that vanishes resets no connection, so they would otherwise stall.
    pub(crate) fn executor_lost(&self, lost: &BlockManagerId) {
        self.lost_executors.lock().insert(lost.executor_id.clone());
        self.rpc.disconnect(lost.address, executor_was_lost());
    }

    /// Fetches a whole block, with `level` as in [`BlockWriter::new`]. The inner error is the holder's fault.
    pub(crate) fn copy_from(
        self: &Arc<Self>,
        holder: &BlockManagerId,
        block: BlockId,
        level: Option<StorageLevel>,
        task: Option<&TaskContext>,
    ) -> Result<Result<Arc<Block>, RpcError>, TaskError> {
        let fetch = |position| self.request(holder, &FetchBlock { block, position, max_bytes: MAX_PAGE_BYTES });
        let (mut request, mut copy) = (fetch(None), None);
        loop {
            let page = match self.await_page(request, task) {
                Ok(page) => page,
                Err(RpcError::Cancelled) => return Err(TaskError::Killed),
                Err(error) => return Ok(Err(error)),
            };
            let begin = || (BlockWriter::new(self, block, page.num_partitions, level), page.serial);
            let (mut writer, serial) = copy.unwrap_or_else(begin);
            if page.serial != serial {
                return Ok(Err(RpcError::Refused("the block was replaced while it was read".to_owned())));
            }
            let next = page.rest.map(|rest| fetch(Some(rest)));
            page.chunks.into_iter().try_for_each(|(partition, bytes)| writer.push_wrapped(partition, bytes))?;
            if writer.is_discarded() {
                return Err(TaskError::failed("the block does not fit in memory"));
            }
            match next {
                Some(next) => (request, copy) = (next, Some((writer, serial))),
                None => return writer.finish().map(Ok),
            }
        }
    }

    pub(super) fn request<M: Message>(&self, peer: &BlockManagerId, message: &M) -> Request<M::Reply> {
        // The lock is held so that news of the loss cannot pass between the check and the connection.
        let lost = self.lost_executors.lock();
        if lost.contains(&peer.executor_id) {
            return Request(Err(executor_was_lost()));
        }
        let connection = self.rpc.connect(peer.address);
        let reply = connection.ask(message);
        Request(Ok((connection, reply)))
    }

    pub(super) fn await_page(&self, request: Request<Page>, task: Option<&TaskContext>) -> Result<Page, RpcError> {
        let page = self.await_reply(request, task)?;
        self.counters.fetched.add(page.chunks.iter().map(|(_, bytes)| bytes.len() as u64).sum());
        Ok(page)
    }

    /// Gives up early on a peer that sends nothing at all. The driver may still hear from it, and so never report it.
    pub(super) fn await_reply<R: serde::de::DeserializeOwned>(
        &self,
        request: Request<R>,
        task: Option<&TaskContext>,
    ) -> Result<R, RpcError> {
        let (connection, reply) = request.0?;
        // Silence is counted in checks and not by the clock, so that a pause of this process is not held against the peer.
        let patience = (self.silence_timeout.as_millis() / CANCEL_CHECK.as_millis()).max(2);
        let (received, silent) = (Cell::new(connection.bytes_received()), Cell::new(0));
        reply.wait(self.fetch_timeout, || {
            let now = connection.bytes_received();
            silent.set(if received.replace(now) == now { silent.get() + 1 } else { 0 });
            if silent.get() == patience.div_ceil(4) {
                drop(connection.ask(&Ping));
            } else if silent.get() >= patience {
                connection.close(RpcError::Timeout(self.silence_timeout));
            }
            is_killed(task)
        })
    }

    pub(super) fn cursor(&self, id: BlockId, position: Option<Position>) -> Result<(Arc<Block>, Cursor), TaskError> {
        let block = self.get(id).ok_or_else(|| TaskError::failed(format!("{id:?} is not stored here")))?;
        let cursor = match position {
            Some(position) => Cursor::new(block.clone(), position),
            None => Some(Cursor::whole(block.clone())),
        };
        Ok((block, cursor.ok_or_else(|| TaskError::failed(format!("{id:?} has no such partitions")))?))
    }

    fn answer(self: Arc<Self>, request: FetchBlock, call: Call<Page>) {
        self.rpc.runtime().clone().spawn_blocking(move || match self.page(request) {
            Ok(page) => call.reply(&page),
            Err(error) => call.refuse(&error.to_string()),
        });
    }

    fn page(&self, request: FetchBlock) -> Result<Page, TaskError> {
        let (block, mut cursor) = self.cursor(request.block, request.position)?;
        let (mut chunks, mut size) = (Vec::new(), 0);
        while size < request.max_bytes.max(1)
            && let Some((partition, bytes)) = cursor.next_wrapped()?
        {
            size += bytes.len() as u64;
            chunks.push((partition, bytes));
        }
        self.counters.served.add(size);
        Ok(Page { chunks, rest: cursor.position(), num_partitions: block.num_partitions(), serial: block.serial })
    }
}

fn executor_was_lost() -> RpcError {
    RpcError::Refused("the executor was lost".to_owned())
}
