//! Messages between the driver and its executors, and among executors, over authenticated TCP.
//!
//! A service declares a [`Message`] and gives the [`RpcEnv`] a handler for it. All sockets are served by one thread
//! that runs no task, so that heartbeats get through however busy the tasks are.

mod connection;
mod outbox;
mod security;

use std::collections::HashMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use backon::{ExponentialBuilder, Retryable};
use parking_lot::{Mutex, RwLock};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::net::{TcpListener, TcpStream};
use tokio::runtime::{self, Handle};

pub(crate) use self::connection::CANCEL_CHECK;
use self::connection::RawCall;
pub use self::connection::{Call, Connection, PendingReply};
pub use self::security::SecurityManager;
use crate::threads::RuntimeThread;

/// How long a peer has to connect and authenticate.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);

/// The threads that read and compress blocks for other processes.
const BLOCKING_THREADS: usize = 8;

/// A request or notice, and the endpoint that handles it.
pub trait Message: Serialize + DeserializeOwned + 'static {
    /// The endpoint's name, which no other type of message has.
    const ENDPOINT: &'static str;
    /// What the endpoint answers.
    type Reply: Serialize + DeserializeOwned;
}

/// Answered at once by any peer that is alive, and after all that was sent before it has been handled.
#[derive(Serialize, Deserialize)]
pub(crate) struct Ping;

impl Message for Ping {
    const ENDPOINT: &'static str = "ping";
    type Reply = ();
}

/// Why a message got no reply.
#[derive(Clone, Debug, thiserror::Error)]
pub enum RpcError {
    /// The socket failed.
    #[error("{0}")]
    Io(Arc<io::Error>),
    /// The connection was closed.
    #[error("the connection was closed")]
    Closed,
    /// The two ends hold different secrets.
    #[error("authentication failed: the two ends do not hold the same secret")]
    Unauthenticated,
    /// The peer sent something that makes no sense.
    #[error("protocol error: {0}")]
    Protocol(String),
    /// The peer turned the request down.
    #[error("{0}")]
    Refused(String),
    /// The peer took too long.
    #[error("no answer within {0:?}")]
    Timeout(Duration),
    /// The caller stopped waiting.
    #[error("the request was cancelled")]
    Cancelled,
}

impl From<io::Error> for RpcError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Closed } else { Self::Io(Arc::new(error)) }
    }
}

impl From<postcard::Error> for RpcError {
    fn from(error: postcard::Error) -> Self {
        Self::Protocol(error.to_string())
    }
}

type Handler = Arc<dyn Fn(&[u8], RawCall) -> Result<(), RpcError> + Send + Sync>;
type Endpoints = RwLock<HashMap<&'static str, Handler>>;

/// A process's listening socket, its connections and its endpoints.
pub struct RpcEnv {
    address: SocketAddr,
    /// The socket, until it is opened.
    listener: Mutex<Option<TcpListener>>,
    security: SecurityManager,
    endpoints: Arc<Endpoints>,
    connections: Mutex<HashMap<SocketAddr, Arc<Connection>>>,
    thread: RuntimeThread,
}

impl RpcEnv {
    /// Listens on `ip`. With port 0 the system picks a free one.
    pub fn bind(ip: IpAddr, port: u16, security: SecurityManager) -> io::Result<Arc<Self>> {
        Self::bind_closed(ip, port, security).inspect(|env| env.open())
    }

    /// [`Self::bind`], for a process whose endpoints come later. Peers that connect wait until [`Self::open`].
    pub(crate) fn bind_closed(ip: IpAddr, port: u16, security: SecurityManager) -> io::Result<Arc<Self>> {
        let requested = SocketAddr::new(ip, port);
        let listener = std::net::TcpListener::bind(requested)
            .map_err(|error| io::Error::new(error.kind(), format!("cannot listen on {requested}: {error}")))?;
        let address = listener.local_addr()?;
        let mut builder = runtime::Builder::new_current_thread();
        let thread =
            RuntimeThread::spawn("rpc", builder.max_blocking_threads(BLOCKING_THREADS).thread_name("block-server"))?;
        let endpoints = Arc::<Endpoints>::default();
        let listener = Mutex::new(Some(thread.adopt(listener)?));
        let env = Self { address, listener, security, endpoints, connections: Mutex::default(), thread };
        env.set_endpoint(|Ping, call| call.reply(&()));
        Ok(Arc::new(env))
    }

    pub(crate) fn open(&self) {
        if let Some(listener) = self.listener.lock().take() {
            self.runtime().spawn(accept(listener, self.security.clone(), self.endpoints.clone()));
        }
    }

    /// Where this process listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Handles messages of type `M`, in the order of each connection. `handler` must not block.
    pub fn set_endpoint<M: Message>(&self, handler: impl Fn(M, Call<M::Reply>) + Send + Sync + 'static) {
        let decode_and_handle = move |body: &[u8], call| {
            handler(postcard::from_bytes(body)?, Call::new(call));
            Ok(())
        };
        self.endpoints.write().insert(M::ENDPOINT, Arc::new(decode_and_handle));
    }

    /// The open connection to `peer`, or a new one. It is made in the background, and its failure fails its calls.
    pub fn connect(&self, peer: SocketAddr) -> Arc<Connection> {
        self.connect_with_retries(peer, 0)
    }

    /// [`Self::connect`], for a process so new that its network may not be ready.
    pub(crate) fn connect_with_retries(&self, peer: SocketAddr, retries: usize) -> Arc<Connection> {
        let mut connections = self.connections.lock();
        if let Some(open) = connections.get(&peer).filter(|connection| !connection.is_closed()) {
            return open.clone();
        }
        let security = self.security.clone();
        let backoff = ExponentialBuilder::new().with_min_delay(Duration::from_millis(20)).with_max_times(retries);
        let open = within_handshake_timeout(async move {
            let mut stream = (|| TcpStream::connect(peer)).retry(backoff).await?;
            stream.set_nodelay(true)?;
            security.authenticate_server(&mut stream).await?;
            Ok(stream)
        });
        let (connection, task) = Connection::new(peer, self.endpoints.clone(), open);
        self.runtime().spawn(task);
        connections.insert(peer, connection.clone());
        connection
    }

    /// Has [`Self::connect`] use a connection that `peer` made. A driver outside the cluster cannot dial its executors.
    pub(crate) fn adopt(&self, peer: SocketAddr, connection: &Arc<Connection>) {
        self.connections.lock().insert(peer, connection.clone());
    }

    /// Closes the connection that [`Self::connect`] made to `peer`, if there is one.
    pub(crate) fn disconnect(&self, peer: SocketAddr, cause: RpcError) {
        let connection = self.connections.lock().remove(&peer);
        if let Some(connection) = connection {
            connection.close(cause);
        }
    }

    pub(crate) fn security_manager(&self) -> &SecurityManager {
        &self.security
    }

    pub(crate) fn runtime(&self) -> &Handle {
        self.thread.handle()
    }

    /// Closes the socket and all connections, and ends the thread.
    pub fn stop(&self) {
        self.listener.lock().take();
        self.thread.stop();
        // Handlers hold the services that hold this.
        let handlers = std::mem::take(&mut *self.endpoints.write());
        drop(handlers);
    }
}

async fn accept(listener: TcpListener, security: SecurityManager, endpoints: Arc<Endpoints>) {
    loop {
        let (mut stream, peer) = match listener.accept().await {
            Ok(accepted) => accepted,
            Err(error) => {
                // Most likely the process is out of file descriptors, and trying again at once would spin.
                tracing::warn!(%error, "cannot accept a connection");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let security = security.clone();
        let open = within_handshake_timeout(async move {
            stream.set_nodelay(true)?;
            let outcome = security.authenticate_client(&mut stream).await;
            if matches!(outcome, Err(RpcError::Unauthenticated)) {
                tracing::warn!(%peer, "refused a peer that does not hold the application's secret");
            }
            outcome.map(|()| stream)
        });
        tokio::spawn(Connection::new(peer, endpoints.clone(), open).1);
    }
}

async fn within_handshake_timeout(
    handshake: impl Future<Output = Result<TcpStream, RpcError>>,
) -> Result<TcpStream, RpcError> {
    tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await.unwrap_or(Err(RpcError::Timeout(HANDSHAKE_TIMEOUT)))
}
