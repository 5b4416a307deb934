use std::fmt;
use std::sync::Arc;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use uuid::Uuid;

use super::RpcError;
use crate::executor_env;

/// Opens every connection, and changes when the handshake does.
const GREETING: &[u8; 12] = b"firesteel/1\n";

type Nonce = [u8; 32];
type Proof = [u8; 32];

/// Holds the application's secret, and makes both ends of a connection prove that they know it.
///
/// The handshake's messages have fixed sizes, so nothing that a stranger sends is parsed or allocated for.
/// The client proves itself first, so a stranger who connects learns nothing that depends on the secret.
#[derive(Clone)]
pub struct SecurityManager {
    secret: Arc<str>,
}

impl SecurityManager {
    /// A manager for the given secret.
    pub fn new(secret: &str) -> Self {
        Self { secret: secret.into() }
    }

    /// Takes the secret from the environment, or makes one up.
    pub(crate) fn for_driver() -> Self {
        Self::new(&executor_env::read(executor_env::AUTH_SECRET).unwrap_or_else(|| hex::encode(nonce())))
    }

    /// The secret, for handing to an executor.
    pub fn secret(&self) -> &str {
        &self.secret
    }

    pub(super) async fn authenticate_client(&self, stream: &mut TcpStream) -> Result<(), RpcError> {
        let (ours, mut theirs, mut proof) = (nonce(), Nonce::default(), Proof::default());
        stream.write_all(&[GREETING.as_slice(), &ours].concat()).await?;
        stream.read_exact(&mut theirs).await?;
        stream.read_exact(&mut proof).await?;
        if self.mac(b"client", &ours, &theirs).verify_slice(&proof).is_err() {
            // A blank proof lets the client tell a wrong secret from a broken connection.
            stream.write_all(&Proof::default()).await?;
            return Err(RpcError::Unauthenticated);
        }
        Ok(stream.write_all(&self.mac(b"server", &ours, &theirs).finalize().into_bytes()).await?)
    }

    pub(super) async fn authenticate_server(&self, stream: &mut TcpStream) -> Result<(), RpcError> {
        let (ours, mut theirs, mut proof) = (nonce(), Nonce::default(), Proof::default());
        let mut greeting = [0; GREETING.len()];
        stream.read_exact(&mut greeting).await?;
        if &greeting != GREETING {
            return Err(RpcError::Protocol("the peer is not a Firesteel driver or executor".to_owned()));
        }
        stream.read_exact(&mut theirs).await?;
        let our_proof = self.mac(b"client", &theirs, &ours).finalize().into_bytes();
        stream.write_all(&[ours.as_slice(), &our_proof].concat()).await?;
        stream.read_exact(&mut proof).await?;
        self.mac(b"server", &theirs, &ours).verify_slice(&proof).map_err(|_| RpcError::Unauthenticated)
    }

    /// The role is signed too, so that one end's proof cannot be played back as the other's.
    fn mac(&self, role: &[u8], server: &Nonce, client: &Nonce) -> Hmac<Sha256> {
        let mac = Hmac::<Sha256>::new_from_slice(self.secret.as_bytes()).expect("HMAC takes a key of any length");
        mac.chain_update(role).chain_update(server).chain_update(client)
    }
}

impl fmt::Debug for SecurityManager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecurityManager").finish_non_exhaustive()
    }
}

/// 244 bits from the operating system's generator.
fn nonce() -> Nonce {
    let mut nonce = Nonce::default();
    for half in nonce.chunks_mut(16) {
        half.copy_from_slice(Uuid::new_v4().as_bytes());
    }
    nonce
}
