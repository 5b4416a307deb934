//! Listening, and telling who may come in.

use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use firesteel_conf::{ConfError, SparkConf};
use firesteel_core::SparkContext;
use firesteel_sql::error::SqlError;
use subtle::ConstantTimeEq;
use tokio::runtime::Runtime;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::server::TcpIncoming;
use tonic::{Request, Status};

use crate::codec::STACK_BYTES;
use crate::conf::{self, MAX_OPERATIONS};
use crate::service::{Service, SparkConnectServiceServer};
use crate::session::Sessions;
use crate::tls;

/// How long a connection may be silent before it is asked for a sign of life, and how long that may take.
const KEEP_ALIVE: Duration = Duration::from_secs(30);

/// What a client may send before it waits for the server. The default of 1 MiB slows large uploads.
const WINDOW_BYTES: u32 = 8 << 20;

/// Why a server did not start.
#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error(transparent)]
    Conf(#[from] ConfError),
    #[error(transparent)]
    Sql(#[from] SqlError),
    #[error("the token must not be empty")]
    EmptyToken,
    #[error("anyone who reaches {0} could run code, so it needs a token: set {variable}", variable = conf::TOKEN_VARIABLE)]
    Unprotected(IpAddr),
    #[error("cannot listen on {0}")]
    Listen(SocketAddr, #[source] std::io::Error),
    #[error("cannot use TLS: {0}")]
    Tls(String),
    #[error("cannot start the server's threads")]
    Threads(#[source] std::io::Error),
}

/// A socket that is listening, with its rules of entry. Clients that connect wait until it [serves](Self::serve).
pub struct Listener {
    socket: std::net::TcpListener,
    address: SocketAddr,
    token: Option<String>,
    tls: Option<tokio_rustls::TlsAcceptor>,
    python_files: Vec<(String, Bytes)>,
}

impl Listener {
    /// Listens where `conf` says, and takes the token out of it, so that no session or executor is given that.
    pub fn bind(conf: &mut SparkConf) -> Result<Self, StartError> {
        let token = conf.remove(conf::TOKEN.key());
        if token.as_ref().is_some_and(String::is_empty) {
            return Err(StartError::EmptyToken);
        }
        let default = if token.is_some() { Ipv4Addr::UNSPECIFIED } else { Ipv4Addr::LOCALHOST };
        let host = conf.get_optional(&conf::ADDRESS)?.unwrap_or(default.into());
        if token.is_none() && !host.is_loopback() {
            return Err(StartError::Unprotected(host));
        }
        let wanted = SocketAddr::new(host, conf.get(&conf::PORT)?);
        let bind = || {
            let socket = std::net::TcpListener::bind(wanted)?;
            socket.set_nonblocking(true)?;
            Ok((socket.local_addr()?, socket))
        };
        let (address, socket) = bind().map_err(|error| StartError::Listen(wanted, error))?;
        Ok(Self { socket, address, token, tls: None, python_files: Vec::new() })
    }

    /// Takes only TLS connections. Both arguments are PEM.
    pub fn with_tls(self, certificates: &[u8], key: &[u8]) -> Result<Self, StartError> {
        Ok(Self { tls: Some(tls::acceptor(certificates, key)?), ..self })
    }

    /// Lets the Python functions of every session import these modules and archives, given by name and content.
    #[must_use]
    pub fn with_python_files(self, files: Vec<(String, Vec<u8>)>) -> Self {
        Self { python_files: files.into_iter().map(|(name, content)| (name, content.into())).collect(), ..self }
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Starts to answer requests, with jobs on `context`.
    pub fn serve(self, context: &SparkContext) -> Result<ConnectServer, StartError> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(2)
            .max_blocking_threads(MAX_OPERATIONS + 100)
            .thread_name("connect")
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()
            .map_err(StartError::Threads)?;
        let _inside = runtime.enter();
        let sessions = Sessions::new(context, self.python_files)?;
        let service = SparkConnectServiceServer::new(Service::new(context.clone(), Arc::clone(&sessions))?)
            .max_decoding_message_size(context.conf().get(&conf::MAX_MESSAGE_SIZE)? as usize);
        let token = self.token.map(Arc::<str>::from);
        let service = InterceptedService::new(service, move |request| authenticate(request, token.as_deref()));
        let socket =
            tokio::net::TcpListener::from_std(self.socket).map_err(|it| StartError::Listen(self.address, it))?;
        let connections = tls::connections(TcpIncoming::from(socket).with_nodelay(Some(true)), self.tls);
        let mut transport = tonic::transport::Server::builder()
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .http2_keepalive_interval(Some(KEEP_ALIVE))
            .http2_keepalive_timeout(Some(KEEP_ALIVE));
        let serving = transport.add_service(service).serve_with_incoming(connections);
        runtime
            .spawn(async { serving.await.inspect_err(|error| tracing::error!(%error, "the Connect server failed")) });
        Ok(ConnectServer { sessions, runtime: Some(runtime) })
    }
}

fn authenticate(request: Request<()>, token: Option<&str>) -> Result<Request<()>, Status> {
    let Some(token) = token else { return Ok(request) };
    match request.metadata().get("authorization").map(|header| header.as_bytes().strip_prefix(b"Bearer ")) {
        Some(Some(given)) if given.ct_eq(token.as_bytes()).into() => Ok(request),
        Some(_) => Err(Status::unauthenticated("Invalid authentication token")),
        None => Err(Status::unauthenticated("No authentication token provided")),
    }
}

/// A running server. Dropping it cancels its operations and closes its port, and leaves the context running.
pub struct ConnectServer {
    sessions: Arc<Sessions>,
    runtime: Option<Runtime>,
}

impl Drop for ConnectServer {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            // Sessions hold plans, which may be too deep to drop on the caller's stack.
            let sessions = Arc::clone(&self.sessions);
            drop(futures::executor::block_on(runtime.spawn_blocking(move || sessions.close_all())));
            runtime.shutdown_background();
        }
    }
}
