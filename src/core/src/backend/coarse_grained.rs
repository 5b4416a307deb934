use std::collections::{HashMap, HashSet};
use std::mem;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use firesteel_conf::SparkConf;
use firesteel_scheduler::{ExecutorId, ExecutorLossReason};
use parking_lot::{Condvar, Mutex};

use super::{BackendContext, SchedulerBackend};
use crate::driver::LoopMessage;
use crate::executor::{Command, RegisterExecutor, Registration, StatusUpdate};
use crate::rpc::{Call, Connection, RpcError, SecurityManager};
use crate::storage::BlockManagerId;
use crate::{BoxError, ExecutorCommand, executor_env};

/// How long a stopping driver waits for its executors to hang up, which shows that they have heard it.
const STOP_GRACE: Duration = Duration::from_secs(2);

/// How executors are obtained: the one thing in which cluster managers differ.
///
/// Only [`Self::start`] and [`Self::stop`] may block.
pub trait ExecutorProvider: Send + Sync + 'static {
    /// The application's id, if `spark.app.id` is not set.
    fn default_application_id(&self) -> String;

    /// The cores of all the executors that are asked for, whether or not they are there yet.
    fn requested_cores(&self) -> usize;

    /// Begins to obtain executors, and to replace those that are lost. [`Self::stop`] follows even if this fails.
    fn start(&self, driver: DriverHandle) -> Result<(), BoxError>;

    /// An executor is registering. An error refuses it.
    fn admit(&self, _executor_id: &str) -> Result<(), String> {
        Ok(())
    }

    /// An executor's connection broke, and it gets no more tasks. Those that it was running wait until
    /// [`DriverHandle::executor_lost`] says who is to blame, or its heartbeats expire.
    fn executor_disconnected(&self, executor_id: &str);

    /// The driver has removed an executor that may still be running. End it and replace it.
    fn kill_executor(&self, executor_id: &str);

    /// The executors are about to be told to exit. From now on an exit is no failure, and none is to be replaced.
    fn stopping(&self) {}

    /// The executors have been told to exit. Remove them all.
    fn stop(&self);
}

/// An [`ExecutorProvider`]'s way to the driver. Nothing here blocks, and all may be called from the provider's methods.
#[derive(Clone)]
pub struct DriverHandle {
    backend: Weak<CoarseGrainedSchedulerBackend>,
    application_id: String,
    url: SocketAddr,
    security: SecurityManager,
}

impl DriverHandle {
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

    /// Fails the running jobs, and all later ones, with `cause`.
    pub fn fail_application(&self, cause: impl Into<String>) {
        if let Some(backend) = self.backend.upgrade() {
            backend.context.scheduler.post(LoopMessage::ApplicationFailed(cause.into()));
        }
    }
}

#[derive(Default)]
enum Phase {
    #[default]
    Created,
    /// Registrations wait for the driver to finish starting.
    Starting(Vec<(RegisterExecutor, Call<Registration>)>),
    Running(SparkConf),
    Stopping,
}

#[derive(Default)]
struct State {
    phase: Phase,
    connected: HashMap<ExecutorId, Arc<Connection>>,
    /// Every id that has registered or been reported lost. None is used twice.
    used_ids: HashSet<ExecutorId>,
}

/// The backend for executors that are processes: registration, launching tasks, and loss.
pub struct CoarseGrainedSchedulerBackend {
    this: Weak<Self>,
    context: BackendContext,
    application_id: String,
    provider: Box<dyn ExecutorProvider>,
    /// The event loop is told of changes while this is locked, so that it hears of them in order.
    /// The provider is never called while it is.
    state: Mutex<State>,
    hung_up: Condvar,
}

impl CoarseGrainedSchedulerBackend {
    /// A backend that gets its executors from `provider`.
    pub fn create(context: &BackendContext, provider: impl ExecutorProvider) -> Arc<dyn SchedulerBackend> {
        Arc::<Self>::new_cyclic(|this| Self {
            this: this.clone(),
            context: context.clone(),
            application_id: context.application_id(|| provider.default_application_id()),
            provider: Box::new(provider),
            state: Mutex::default(),
            hung_up: Condvar::new(),
        })
    }

    fn register(&self, request: RegisterExecutor, call: Call<Registration>) {
        match &mut self.state.lock().phase {
            Phase::Starting(waiting) => return waiting.push((request, call)),
            Phase::Stopping => return call.reply(&Registration::DriverIsStopping),
            Phase::Created | Phase::Running(_) => {}
        }
        let admitted = self.check(&request);
        let RegisterExecutor { executor_id: id, cores, address, .. } = request;
        let mut state = self.state.lock();
        let Phase::Running(conf) = &state.phase else { return call.reply(&Registration::DriverIsStopping) };
        let reply = Registration::Accepted(conf.clone());
        let unused = |()| state.used_ids.insert(id.clone()).then_some(()).ok_or("its id has been used".to_owned());
        if let Err(reason) = admitted.and_then(unused) {
            tracing::warn!(executor = %id, reason, "refused an executor");
            return call.refuse(&reason);
        }
        let connection = call.connection().clone();
        call.reply(&reply);
        state.connected.insert(id.clone(), connection.clone());
        self.context.heartbeats.add_executor(&id);
        let executor = BlockManagerId { executor_id: id.clone(), address };
        self.context.scheduler.post(LoopMessage::ExecutorAdded { executor, cores });
        drop(state);
        let this = self.this.clone();
        connection.on_close(move |cause| {
            if let Some(this) = this.upgrade() {
                this.disconnected(&id, cause);
            }
        });
    }

    fn check(&self, request: &RegisterExecutor) -> Result<(), String> {
        if request.build != self.context.env.closure_serializer.build_id() {
            return Err("it is not the same build as the driver; both must run the same executable".to_owned());
        }
        if request.application_id != self.application_id {
            return Err(format!("it belongs to {}, not to {}", request.application_id, self.application_id));
        }
        if request.executor_id == self.context.env.executor_id {
            return Err("its id is the driver's".to_owned());
        }
        self.provider.admit(request.executor_id.as_str())
    }

    fn disconnected(&self, id: &ExecutorId, cause: &RpcError) {
        let mut state = self.state.lock();
        let was_connected = state.connected.remove(id).is_some();
        self.hung_up.notify_all();
        if was_connected && !matches!(state.phase, Phase::Stopping) {
            tracing::info!(executor = %id, %cause, "an executor has disconnected");
            self.context.scheduler.post(LoopMessage::ExecutorDisconnected(id.clone()));
            drop(state);
            self.provider.executor_disconnected(id.as_str());
        }
    }

    fn remove(&self, id: &ExecutorId, reason: ExecutorLossReason) {
        let mut state = self.state.lock();
        state.used_ids.insert(id.clone());
        self.context.heartbeats.remove_executor(id);
        self.context.scheduler.post(LoopMessage::ExecutorLost(id.clone(), reason));
        let connection = state.connected.remove(id);
        self.hung_up.notify_all();
        drop(state);
        // If it is still alive, this makes it exit.
        if let Some(connection) = connection {
            connection.close(RpcError::Closed);
        }
    }

    /// Returns the phase that has ended.
    fn enter(&self, phase: Phase) -> Phase {
        mem::replace(&mut self.state.lock().phase, phase)
    }

    fn answer_waiting(&self, ended: Phase) {
        if let Phase::Starting(waiting) = ended {
            waiting.into_iter().for_each(|(request, call)| self.register(request, call));
        }
    }
}

impl SchedulerBackend for CoarseGrainedSchedulerBackend {
    fn start(&self) -> Result<String, BoxError> {
        self.enter(Phase::Starting(Vec::new()));
        let rpc = &self.context.env.rpc;
        let (this, scheduler) = (self.this.clone(), self.context.scheduler.clone());
        rpc.set_endpoint(move |update: StatusUpdate, _| scheduler.post(LoopMessage::TaskEnded(update)));
        rpc.set_endpoint(move |request: RegisterExecutor, call| match this.upgrade() {
            Some(this) => this.register(request, call),
            None => call.reply(&Registration::DriverIsStopping),
        });
        self.provider.start(DriverHandle {
            backend: self.this.clone(),
            application_id: self.application_id.clone(),
            url: rpc.address(),
            security: rpc.security_manager().clone(),
        })?;
        Ok(self.application_id.clone())
    }

    fn driver_is_ready(&self, conf: &SparkConf) {
        self.answer_waiting(self.enter(Phase::Running(conf.clone())));
    }

    fn default_parallelism(&self) -> usize {
        self.provider.requested_cores().max(2)
    }

    fn send(&self, executor: &ExecutorId, command: ExecutorCommand) {
        let connection = self.state.lock().connected.get(executor).cloned();
        if let Some(connection) = connection {
            connection.send(&command);
        }
    }

    fn kill_executor(&self, executor: &ExecutorId, reason: ExecutorLossReason) {
        self.remove(executor, reason);
        self.provider.kill_executor(executor.as_str());
    }

    fn stop(&self) {
        let ended = self.enter(Phase::Stopping);
        if matches!(ended, Phase::Created | Phase::Stopping) {
            return;
        }
        self.provider.stopping();
        self.answer_waiting(ended);
        let mut state = self.state.lock();
        state.connected.values().for_each(|connection| connection.send(&ExecutorCommand(Command::Stop)));
        self.hung_up.wait_while_for(&mut state, |state| !state.connected.is_empty(), STOP_GRACE);
        drop(state);
        self.provider.stop();
    }
}
