//! The two sides of the seam between a cluster manager and the driver.

use std::net::SocketAddr;
use std::sync::Weak;

use firesteel_scheduler::{ExecutorId, ExecutorLossReason};

use super::CoarseGrainedSchedulerBackend;
use crate::driver::LoopMessage;
use crate::rpc::SecurityManager;
use crate::{BoxError, executor_env};

/// How executors are obtained: the one thing in which cluster managers differ.
///
/// Only [`Self::start`] and [`Self::stop`] may block.
pub trait ExecutorProvider: Send + Sync + 'static {
    /// The application's id, if `spark.app.id` is not set.
    fn default_application_id(&self) -> String;

    /// The cores of all the executors that are asked for, whether or not they are there yet.
    fn requested_cores(&self) -> usize;

    /// The cores of each executor, if [`Self::request_total_executors`] is honoured.
    fn executor_cores(&self) -> Option<u32> {
        None
    }

    /// Changes how many executors to keep. A lower number ends none that has registered.
    fn request_total_executors(&self, _total: u32) {}

    /// Begins to obtain executors, and to replace those that are lost. [`Self::stop`] follows even if this fails.
    fn start(&self, driver: DriverHandle) -> Result<(), BoxError>;

    /// An executor is registering. An error refuses it.
    fn admit(&self, _executor_id: &str) -> Result<(), String> {
        Ok(())
    }

    /// An executor's connection broke, and it gets no more tasks. Those that it was running wait until
    /// [`DriverHandle::executor_lost`] says who is to blame, or its heartbeats expire.
    fn executor_disconnected(&self, executor_id: &str);

    /// The driver has removed an executor that may still be running. End it, and replace it if it is still wanted.
    fn kill_executor(&self, executor_id: &str);

    /// An executor gets no more tasks, and will exit by itself. It no longer counts as one of those to keep.
    fn executor_leaving(&self, _executor_id: &str) {}

    /// New executors would get no task on this node, or would do so again.
    fn set_node_excluded(&self, _node: &str, _is_excluded: bool) {}

    /// The executors are about to be told to exit. From now on an exit is no failure, and none is to be replaced.
    fn stopping(&self) {}

    /// The executors have been told to exit. Remove them all.
    fn stop(&self);
}

/// An [`ExecutorProvider`]'s way to the driver. Nothing here blocks, and all may be called from the provider's methods.
#[derive(Clone)]
pub struct DriverHandle {
    pub(super) backend: Weak<CoarseGrainedSchedulerBackend>,
    pub(super) application_id: String,
    pub(super) url: SocketAddr,
    pub(super) security: SecurityManager,
}

impl DriverHandle {
    /// The reason to give for an executor that was asked for and is now not wanted, so that it does not count as lost.
    pub const NOT_NEEDED: &str = "it is no longer needed";

    /// The application's id.
    pub fn application_id(&self) -> &str {
        &self.application_id
    }

    /// Where executors connect to.
    pub fn url(&self) -> SocketAddr {
        self.url
    }

    /// The environment that tells a new executor who it is. It holds nothing secret.
    pub fn executor_env(&self, executor_id: &str, cores: u32) -> Vec<(&'static str, String)> {
        vec![
            (executor_env::DRIVER_URL, self.url.to_string()),
            (executor_env::EXECUTOR_ID, executor_id.to_owned()),
            (executor_env::APPLICATION_ID, self.application_id.clone()),
            (executor_env::EXECUTOR_CORES, cores.to_string()),
        ]
    }

    /// What an executor must find in [`executor_env::AUTH_SECRET`].
    pub fn secret(&self) -> &str {
        self.security.secret()
    }

    /// Removes an executor for good, whether or not it has registered. Repeats are harmless.
    ///
    /// If the loss was `caused_by_app`, each task that it was running is charged a failure.
    pub fn executor_lost(&self, executor_id: &str, message: impl Into<String>, caused_by_app: bool) {
        if let Some(backend) = self.backend.upgrade() {
            backend
                .remove(&ExecutorId::new(executor_id), ExecutorLossReason { message: message.into(), caused_by_app });
        }
    }

    /// Gives an executor no more tasks, and has it exit. With `spark.decommission.enabled` it first finishes those
    /// that it runs, and hands its blocks to the others. Repeats are harmless.
    pub fn decommission(&self, executor_id: &str, reason: impl Into<String>) {
        self.post(LoopMessage::ExecutorLeaving(ExecutorId::new(executor_id), reason.into()));
    }

    /// Fails the running jobs, and all later ones, with `cause`.
    pub fn fail_application(&self, cause: impl Into<String>) {
        self.post(LoopMessage::ApplicationFailed(cause.into()));
    }

    fn post(&self, message: LoopMessage) {
        if let Some(backend) = self.backend.upgrade() {
            backend.context.scheduler.post(message);
        }
    }
}
