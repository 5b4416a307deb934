//! TLS, which the stock client insists on whenever it sends a token to another host.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures::{Stream, StreamExt};
use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio_rustls::TlsAcceptor;
use tokio_util::either::Either;
use tonic::transport::server::Connected;

use crate::server::StartError;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_HANDSHAKES: usize = 256;

/// Both arguments are PEM.
pub(crate) fn acceptor(certificates: &[u8], key: &[u8]) -> Result<TlsAcceptor, StartError> {
    let chain =
        CertificateDer::pem_slice_iter(certificates).collect::<Result<Vec<_>, _>>().ok().filter(|it| !it.is_empty());
    let chain = chain.ok_or_else(|| StartError::Tls("the certificate is not in PEM".to_owned()))?;
    // The parser's error could quote the key.
    let key = PrivateKeyDer::from_pem_slice(key).map_err(|_| StartError::Tls("the key is not in PEM".to_owned()))?;
    #[expect(deprecated, reason = "it is the provider that kube uses, and a process can have only one")]
    let mut config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .with_safe_default_protocol_versions()
        .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain, key))
        .map_err(|error| StartError::Tls(error.to_string()))?;
    config.alpn_protocols = vec![b"h2".to_vec()];
    Ok(Arc::new(config).into())
}

/// The connections of `sockets`, after their handshakes if there is an `acceptor`. One that fails is dropped.
pub(crate) fn connections(
    sockets: impl Stream<Item = io::Result<TcpStream>>,
    acceptor: Option<TlsAcceptor>,
) -> impl Stream<Item = io::Result<Connection>> {
    let open = move |socket: io::Result<TcpStream>| {
        let acceptor = acceptor.clone();
        async move {
            Ok(Connection(match acceptor {
                None => Either::Left(socket?),
                Some(tls) => Either::Right(tokio::time::timeout(HANDSHAKE_TIMEOUT, tls.accept(socket?)).await??),
            }))
        }
    };
    sockets.map(open).buffer_unordered(MAX_HANDSHAKES).filter(|connection: &io::Result<_>| {
        std::future::ready(
            connection.as_ref().inspect_err(|error| tracing::debug!(%error, "a connection failed")).is_ok(),
        )
    })
}

pub(crate) struct Connection(Either<TcpStream, tokio_rustls::server::TlsStream<TcpStream>>);

impl Connected for Connection {
    type ConnectInfo = ();

    fn connect_info(&self) {}
}

impl AsyncRead for Connection {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, buffer)
    }
}

impl AsyncWrite for Connection {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context,
        slices: &[io::IoSlice],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.0.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}
