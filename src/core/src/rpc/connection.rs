use std::collections::HashMap;
use std::marker::PhantomData;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use bytes::Bytes;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncReadExt, BufReader};
use tokio::net::TcpStream;
use tokio::net::tcp::OwnedReadHalf;
use tokio_util::io::InspectReader;
use tokio_util::sync::CancellationToken;

use super::outbox::Outbox;
use super::{Endpoints, Message, RpcError};

const BUFFER_SIZE: usize = 64 << 10;
const LENGTH_BYTES: usize = size_of::<u64>();

/// Room for the messages that launch and end a small task.
const SMALL_FRAME: usize = 256;

/// How soon a caller that waits for a reply notices that it no longer wants it. A reply wakes it at once.
pub(crate) const CANCEL_CHECK: Duration = Duration::from_millis(100);

/// A frame is its length in eight bytes, this header, and the message or reply.
#[derive(Serialize, Deserialize)]
enum Header<'a> {
    Message { endpoint: &'a str, reply_to: Option<u64> },
    Reply(u64),
    Failure(u64, &'a str),
}

type ReplySender = mpsc::Sender<Result<Bytes, RpcError>>;
type CloseCallback = Box<dyn FnOnce(&RpcError) + Send>;

#[derive(Default)]
struct State {
    closed: Option<RpcError>,
    pending: HashMap<u64, ReplySender>,
    on_close: Vec<CloseCallback>,
}

/// An ordered, two-way channel to one peer. Sending never blocks; frames queue until the peer is authenticated.
pub struct Connection {
    peer: SocketAddr,
    outbox: Outbox,
    next_request: AtomicU64,
    bytes_received: AtomicU64,
    state: Mutex<State>,
    abort: CancellationToken,
}

impl Connection {
    /// A connection, and the task that must run for it to work. `open` yields the authenticated stream.
    pub(super) fn new(
        peer: SocketAddr,
        endpoints: Arc<Endpoints>,
        open: impl Future<Output = Result<TcpStream, RpcError>>,
    ) -> (Arc<Self>, impl Future<Output = ()>) {
        let (outbox, next_request, bytes_received, abort) = Default::default();
        let connection = Arc::new(Self { peer, outbox, next_request, bytes_received, state: Mutex::default(), abort });
        let owner = CloseOnDrop(connection.clone());
        let task = async move {
            let this = &owner.0;
            let run = async {
                let (reader, writer) = open.await?.into_split();
                let write = async { Ok(this.outbox.write_backlog(writer).await?) };
                // Writing is set up first, so that a reply to the first message need not queue.
                tokio::try_join!(write, this.read_frames(reader, &endpoints))
            };
            if let Some(Err(error)) = this.abort.run_until_cancelled(run).await {
                this.close(error);
            }
        };
        (connection, task)
    }

    /// The address of the other end.
    pub fn peer(&self) -> SocketAddr {
        self.peer
    }

    /// How much has arrived, in whole frames or not. While this grows, the peer is alive.
    pub fn bytes_received(&self) -> u64 {
        self.bytes_received.load(Ordering::Relaxed)
    }

    /// Sends a message and wants no reply. If it is lost, so is the connection.
    pub fn send<M: Message>(&self, message: &M) {
        self.write(&Header::Message { endpoint: M::ENDPOINT, reply_to: None }, message);
    }

    /// Sends a message whose reply can be waited for.
    pub fn ask<M: Message>(&self, message: &M) -> PendingReply<M::Reply> {
        let (sender, receiver) = mpsc::channel();
        let id = self.next_request.fetch_add(1, Ordering::Relaxed);
        let mut state = self.state.lock();
        if let Some(error) = &state.closed {
            sender.send(Err(error.clone())).ok();
        } else {
            state.pending.insert(id, sender);
            drop(state);
            self.write(&Header::Message { endpoint: M::ENDPOINT, reply_to: Some(id) }, message);
        }
        PendingReply { receiver, reply: PhantomData }
    }

    /// Calls `callback` with the cause when the connection closes, or now if it has.
    pub fn on_close(&self, callback: impl FnOnce(&RpcError) + Send + 'static) {
        let mut state = self.state.lock();
        match state.closed.clone() {
            Some(error) => {
                drop(state);
                callback(&error);
            }
            None => state.on_close.push(Box::new(callback)),
        }
    }

    /// Drops the connection, with whatever is still queued, and fails the calls that wait on it with `cause`.
    pub fn close(&self, cause: RpcError) {
        let mut state = self.state.lock();
        if state.closed.is_some() {
            return;
        }
        let State { pending, on_close, .. } =
            std::mem::replace(&mut *state, State { closed: Some(cause.clone()), ..State::default() });
        drop(state);
        self.outbox.close();
        self.abort.cancel();
        for sender in pending.into_values() {
            sender.send(Err(cause.clone())).ok();
        }
        on_close.into_iter().for_each(|callback| callback(&cause));
    }

    pub(super) fn is_closed(&self) -> bool {
        self.abort.is_cancelled()
    }

    fn write(&self, header: &Header, body: &impl Serialize) {
        let mut frame = Vec::with_capacity(SMALL_FRAME);
        frame.extend([0; LENGTH_BYTES]);
        match postcard::to_io(&(header, body), frame) {
            Ok(mut frame) => {
                let length = (frame.len() - LENGTH_BYTES) as u64;
                frame[..LENGTH_BYTES].copy_from_slice(&length.to_be_bytes());
                self.outbox.send(frame.into());
            }
            Err(error) => self.close(error.into()),
        }
    }

    async fn read_frames(self: &Arc<Self>, reader: OwnedReadHalf, endpoints: &Endpoints) -> Result<(), RpcError> {
        let count = |bytes: &[u8]| _ = self.bytes_received.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        let mut reader = BufReader::with_capacity(BUFFER_SIZE, InspectReader::new(reader, count));
        loop {
            let length = reader.read_u64().await?;
            let mut frame = Vec::new();
            frame.try_reserve_exact(length as usize).map_err(|error| RpcError::Protocol(error.to_string()))?;
            if ((&mut reader).take(length).read_to_end(&mut frame).await? as u64) < length {
                return Err(RpcError::Closed);
            }
            self.dispatch(&frame.into(), endpoints)?;
        }
    }

    fn dispatch(self: &Arc<Self>, frame: &Bytes, endpoints: &Endpoints) -> Result<(), RpcError> {
        let (header, body) = postcard::take_from_bytes(frame)?;
        let (id, reply) = match header {
            Header::Message { endpoint, reply_to } => {
                let call = RawCall { connection: self.clone(), reply_to };
                let handler = endpoints.read().get(endpoint).cloned();
                match handler {
                    Some(handler) => handler(body, call)?,
                    None => call.fail(&format!("no endpoint {endpoint} is running")),
                }
                return Ok(());
            }
            Header::Reply(id) => (id, Ok(frame.slice_ref(body))),
            Header::Failure(id, reason) => (id, Err(RpcError::Refused(reason.to_owned()))),
        };
        if let Some(sender) = self.state.lock().pending.remove(&id) {
            sender.send(reply).ok();
        }
        Ok(())
    }
}

/// Wakes the connection's users if its task is dropped, as it is when the `RpcEnv` stops.
struct CloseOnDrop(Arc<Connection>);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.0.close(RpcError::Closed);
    }
}

/// A received message whose type is not known yet.
pub(super) struct RawCall {
    connection: Arc<Connection>,
    reply_to: Option<u64>,
}

impl RawCall {
    fn fail(mut self, reason: &str) {
        self.answer(|id| Header::Failure(id, reason), &());
    }

    fn answer<'a>(&mut self, header: impl FnOnce(u64) -> Header<'a>, body: &impl Serialize) {
        if let Some(id) = self.reply_to.take() {
            self.connection.write(&header(id), body);
        }
    }
}

impl Drop for RawCall {
    fn drop(&mut self) {
        self.answer(|id| Header::Failure(id, "the request was dropped"), &());
    }
}

/// The receiving end of one message. Dropping it unanswered fails the sender's wait.
pub struct Call<R> {
    raw: RawCall,
    reply: PhantomData<fn(R)>,
}

impl<R: Serialize> Call<R> {
    pub(super) fn new(raw: RawCall) -> Self {
        Self { raw, reply: PhantomData }
    }

    /// The connection that the message came on.
    pub fn connection(&self) -> &Arc<Connection> {
        &self.raw.connection
    }

    /// Answers the message.
    pub fn reply(mut self, reply: &R) {
        self.raw.answer(Header::Reply, reply);
    }

    /// Fails the sender's wait with [`RpcError::Refused`].
    pub fn refuse(self, reason: &str) {
        self.raw.fail(reason);
    }
}

/// A reply that is on its way.
pub struct PendingReply<R> {
    receiver: mpsc::Receiver<Result<Bytes, RpcError>>,
    reply: PhantomData<fn() -> R>,
}

impl<R: DeserializeOwned> PendingReply<R> {
    /// Blocks until the reply comes, `timeout` passes or `is_cancelled` holds. It may be called within a runtime.
    pub fn wait(self, timeout: Duration, is_cancelled: impl Fn() -> bool) -> Result<R, RpcError> {
        let start = Instant::now();
        loop {
            match self.receiver.recv_timeout(CANCEL_CHECK.min(timeout)) {
                Ok(reply) => return Ok(postcard::from_bytes(&reply?)?),
                Err(mpsc::RecvTimeoutError::Disconnected) => return Err(RpcError::Closed),
                Err(_) if is_cancelled() => return Err(RpcError::Cancelled),
                Err(_) if start.elapsed() >= timeout => return Err(RpcError::Timeout(timeout)),
                Err(_) => {}
            }
        }
    }
}
