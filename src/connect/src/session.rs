//! Sessions: each client's views, settings, artifacts and operations, apart from all others'.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use bytes::Bytes;
use firesteel_core::SparkContext;
use firesteel_sql::SparkSession;
use firesteel_sql::error::{Result, SqlError};
use parking_lot::Mutex;
use tonic::Status;
use uuid::Uuid;

use crate::artifacts::{Artifacts, Storage};
use crate::cache::Caches;
use crate::conf::{self, MAX_SESSIONS};
use crate::convert::Leaves;
use crate::error::{Failure, MAX_STATUS_BYTES, invalid_handle};
use crate::operation::Operation;
use crate::proto;

/// How many long error messages wait for the client to fetch them.
const KEPT_ERRORS: usize = 20;

/// How many operations that have ended, and were never released, are remembered. A client that finds its operation
/// forgotten sends it again.
const KEPT_OPERATIONS: usize = 1000;

/// How a request names its session.
pub(crate) struct SessionKey<'a> {
    pub(crate) user: Option<&'a proto::UserContext>,
    pub(crate) id: &'a str,
    /// The server's own id for it, once the client has seen one.
    pub(crate) observed_id: Option<&'a str>,
}

impl SessionKey<'_> {
    fn owned(&self) -> (String, String) {
        (self.user.map(|user| user.user_id.clone()).unwrap_or_default(), self.id.to_owned())
    }
}

/// The [`SessionKey`] of a request.
macro_rules! key {
    ($request:expr) => {
        $crate::session::SessionKey {
            user: $request.user_context.as_ref(),
            id: &$request.session_id,
            observed_id: $request.client_observed_server_side_session_id.as_deref(),
        }
    };
}
pub(crate) use key;

pub(crate) struct Session {
    pub(crate) id: String,
    /// Tells this session from an earlier one that had the same `id`.
    pub(crate) server_id: String,
    pub(crate) sql: SparkSession,
    pub(crate) artifacts: Artifacts,
    pub(crate) leaves: Leaves,
    pub(crate) caches: Caches,
    operations: Mutex<Vec<Arc<Operation>>>,
    errors: Mutex<VecDeque<(String, String)>>,
    last_used: Mutex<Instant>,
}

impl Session {
    pub(crate) fn touch(&self) {
        *self.last_used.lock() = Instant::now();
    }

    pub(crate) fn add_operation(&self, operation: &Arc<Operation>) -> Result<()> {
        let mut operations = self.operations.lock();
        if operations.iter().any(|known| known.id() == operation.id()) {
            let message = format!("The operation {} exists already.", operation.id());
            return Err(invalid_handle("OPERATION_ALREADY_EXISTS", message));
        }
        if operations.len() >= KEPT_OPERATIONS
            && let Some(oldest) = operations.iter().position(|known| !known.is_running())
        {
            operations.remove(oldest);
        }
        operations.push(Arc::clone(operation));
        Ok(())
    }

    pub(crate) fn operation(&self, id: &str) -> Option<Arc<Operation>> {
        self.operations.lock().iter().rfind(|operation| operation.id() == id).cloned()
    }

    pub(crate) fn forget_operation(&self, id: &str) {
        self.operations.lock().retain(|operation| operation.id() != id);
    }

    /// Cancels the running operations that `is_meant` picks, and gives their ids.
    pub(crate) fn interrupt(&self, is_meant: impl Fn(&Operation) -> bool) -> Vec<String> {
        let operations = self.operations.lock().clone();
        let interrupted = operations.iter().filter(|operation| is_meant(operation) && operation.interrupt());
        interrupted.map(|operation| operation.id().to_owned()).collect()
    }

    /// What the client is told of `failure`.
    pub(crate) fn status(&self, failure: impl Into<Failure>) -> Status {
        let failure = failure.into();
        let message = failure.message();
        let id = (message.len() > MAX_STATUS_BYTES).then(|| Uuid::new_v4().to_string());
        if let Some(id) = &id {
            let mut errors = self.errors.lock();
            errors.push_front((id.clone(), message));
            errors.truncate(KEPT_ERRORS);
        }
        failure.into_status(id)
    }

    /// The whole message of an error that [`Self::status`] cut short.
    pub(crate) fn error_message(&self, id: &str) -> Option<String> {
        self.errors.lock().iter().find(|(known, _)| known == id).map(|(_, message)| message.clone())
    }
}

/// The open sessions of a server.
pub(crate) struct Sessions {
    /// Holds what all sessions share: tables and global views.
    root: SparkSession,
    storage: Arc<Storage>,
    timeout: Duration,
    open: Mutex<HashMap<(String, String), Arc<Session>>>,
}

impl Sessions {
    pub(crate) fn new(context: &SparkContext, python_files: Vec<(String, Bytes)>) -> Result<Arc<Self>> {
        let (storage, timeout) =
            (Storage::new(context.conf(), python_files)?, context.conf().get(&conf::SESSION_TIMEOUT)?);
        let root = SparkSession::new(context.clone())?;
        Ok(Arc::new(Self { root, storage: Arc::new(storage), timeout, open: Mutex::default() }))
    }

    /// The session, if it is open.
    pub(crate) fn find(&self, key: &SessionKey) -> Option<Arc<Session>> {
        self.open.lock().get(&key.owned()).inspect(|session| session.touch()).cloned()
    }

    /// The session, which is opened if this is its first request.
    pub(crate) fn get(self: &Arc<Self>, key: &SessionKey) -> Result<Arc<Session>> {
        let mut open = self.open.lock();
        match (open.get(&key.owned()), key.observed_id) {
            (Some(session), observed) if observed.is_none_or(|id| id == session.server_id) => {
                session.touch();
                return Ok(Arc::clone(session));
            }
            (None, None) => {}
            _ => {
                let message = format!(
                    "The session {} is gone: it was stopped, it expired or the server restarted. Create a new one.",
                    key.id
                );
                return Err(invalid_handle("SESSION_CHANGED", message));
            }
        }
        if Uuid::try_parse(key.id).is_err() {
            return Err(invalid_handle("FORMAT", "The id of a session must be a UUID.".to_owned()));
        } else if open.len() >= MAX_SESSIONS {
            return Err(SqlError::other(format!("The server has {MAX_SESSIONS} open sessions, and takes no more.")));
        }
        let session = Arc::new(Session {
            id: key.id.to_owned(),
            server_id: Uuid::new_v4().to_string(),
            sql: self.root.new_session(),
            artifacts: Artifacts::new(Arc::clone(&self.storage)),
            leaves: Leaves::default(),
            caches: Caches::default(),
            operations: Mutex::default(),
            errors: Mutex::default(),
            last_used: Mutex::new(Instant::now()),
        });
        open.insert(key.owned(), Arc::clone(&session));
        tracing::info!(session = key.id, "session opened");
        tokio::spawn(expire(Arc::downgrade(self), key.owned(), Arc::downgrade(&session)));
        Ok(session)
    }

    /// Ends a session and its operations.
    pub(crate) fn close(&self, key: &SessionKey) -> Option<Arc<Session>> {
        self.remove(&key.owned(), "session closed")
    }

    fn remove(&self, key: &(String, String), event: &str) -> Option<Arc<Session>> {
        let session = self.open.lock().remove(key)?;
        session.interrupt(|_| true);
        tracing::info!(session = session.id, "{event}");
        Some(session)
    }

    /// Ends every session.
    pub(crate) fn close_all(&self) {
        let keys: Vec<_> = self.open.lock().keys().cloned().collect();
        keys.iter().for_each(|key| drop(self.remove(key, "session closed")));
    }
}

/// Closes `session` once it has been idle for too long.
async fn expire(sessions: Weak<Sessions>, key: (String, String), session: Weak<Session>) {
    while let Some((sessions, session)) = sessions.upgrade().zip(session.upgrade()) {
        if session.operations.lock().iter().any(|operation| operation.is_running()) {
            session.touch();
        }
        let left = sessions.timeout.saturating_sub(session.last_used.lock().elapsed());
        if left.is_zero() {
            sessions.remove(&key, "session expired");
            return;
        }
        drop((sessions, session));
        tokio::time::sleep(left).await;
    }
}
