use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::{Arc, Weak};
use std::time::Duration;

use firesteel_conf::SparkConf;
use firesteel_scheduler::{ExecutorId, ExecutorLossReason, HostId};
use parking_lot::{Condvar, Mutex};
use serde::{Deserialize, Serialize};

use super::{BackendContext, DriverHandle, ExecutorProvider, SchedulerBackend};
use crate::driver::LoopMessage;
use crate::executor::{Command, RegisterExecutor, Registration, StatusUpdate};
use crate::rpc::{Call, Connection, Message, RpcError};
use crate::storage::BlockManagerId;
use crate::{BoxError, ExecutorCommand, ListenerEvent, conf};

/// How long a stopping driver waits for its executors to hang up, which shows that they have heard it.
const STOP_GRACE: Duration = Duration::from_secs(2);

/// An executor has been told to terminate, and wants no more tasks.
#[derive(Serialize, Deserialize)]
pub(crate) struct Decommissioning {
    pub(crate) executor_id: ExecutorId,
}

impl Message for Decommissioning {
    const ENDPOINT: &'static str = "decommissioning";
    type Reply = ();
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
    /// Those that have been told to exit, and why.
    leaving: HashMap<ExecutorId, String>,
    /// Every id that has registered or been reported lost. None is used twice.
    used_ids: HashSet<ExecutorId>,
}

/// The backend for executors that are processes: registration, launching tasks, and loss.
pub struct CoarseGrainedSchedulerBackend {
    this: Weak<Self>,
    pub(super) context: BackendContext,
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
        let RegisterExecutor { executor_id: id, cores, address, node, .. } = request;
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
        self.context.heartbeats.add_executor(&id, &connection);
        self.context.env.rpc.adopt(address, &connection);
        let executor = BlockManagerId { executor_id: id.clone(), address };
        self.context.scheduler.post(LoopMessage::ExecutorAdded { executor, host: node.map(HostId::new), cores });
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
            tracing::debug!(executor = %id, %cause, "an executor has disconnected");
            self.context.scheduler.post(LoopMessage::ExecutorDisconnected(id.clone()));
            let known_reason = state.leaving.get(id).cloned();
            drop(state);
            if let Some(message) = known_reason {
                self.remove(id, ExecutorLossReason { message, caused_by_app: false });
            }
            self.provider.executor_disconnected(id.as_str());
        }
    }

    pub(super) fn remove(&self, id: &ExecutorId, mut reason: ExecutorLossReason) {
        let mut state = self.state.lock();
        if state.used_ids.insert(id.clone()) {
            tracing::warn!(executor = %id, %reason, "an executor ended before it had registered");
            let was_retired = reason.message == DriverHandle::NOT_NEEDED;
            let removed = ListenerEvent::ExecutorRemoved { executor: id.clone(), reason: reason.clone(), was_retired };
            self.context.scheduler.post(LoopMessage::Post(removed));
        }
        reason.caused_by_app &= state.leaving.remove(id).is_none();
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
        let scheduler = self.context.scheduler.clone();
        rpc.set_endpoint(move |Decommissioning { executor_id }, _| {
            scheduler.post(LoopMessage::ExecutorLeaving(executor_id, "it was sent SIGTERM".to_owned()));
        });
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

    fn executor_cores(&self) -> Option<u32> {
        self.provider.executor_cores()
    }

    fn request_total_executors(&self, total: u32) {
        self.provider.request_total_executors(total);
    }

    fn retire_executor(&self, executor: &ExecutorId, reason: String) {
        let mut state = self.state.lock();
        let Some(connection) = state.connected.get(executor).cloned() else { return };
        let Entry::Vacant(entry) = state.leaving.entry(executor.clone()) else { return };
        tracing::info!(%executor, reason, "an executor is leaving");
        entry.insert(reason);
        drop(state);
        self.provider.executor_leaving(executor.as_str());
        connection.send(&ExecutorCommand(if self.context.decommissions {
            Command::Decommission
        } else {
            Command::Stop
        }));
        let Some(limit) = self.context.force_kill_timeout else { return };
        let (this, executor) = (self.this.clone(), executor.clone());
        self.context.env.rpc.runtime().spawn(async move {
            tokio::time::sleep(limit).await;
            if let Some(this) = this.upgrade().filter(|this| this.state.lock().leaving.contains_key(&executor)) {
                let message = format!("it had not decommissioned in {limit:?} ({})", conf::FORCE_KILL_TIMEOUT.key());
                this.kill_executor(&executor, ExecutorLossReason { message, caused_by_app: false });
            }
        });
    }

    fn set_node_excluded(&self, node: &str, is_excluded: bool) {
        self.provider.set_node_excluded(node, is_excluded);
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
