use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use firesteel_conf::{ConfError, SparkConf};
use firesteel_scheduler::{ExecutorId, ExecutorLossReason};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::listener::LiveListenerBus;
use crate::rpc::{Message, RpcEnv};
use crate::{ListenerEvent, MetricsSnapshot, SchedulerBackend, conf};

/// An executor's sign of life. The reply is the driver's.
#[derive(Serialize, Deserialize)]
pub(crate) struct Heartbeat {
    pub(crate) executor_id: ExecutorId,
    pub(crate) metrics: MetricsSnapshot,
}

impl Message for Heartbeat {
    const ENDPOINT: &'static str = "heartbeat";
    type Reply = ();
}

/// Gives up on executors that fall silent. One that is frozen or cut off keeps its connection open for ever.
pub(crate) struct HeartbeatReceiver {
    rpc: Arc<RpcEnv>,
    timeout: Duration,
    deadlines: Mutex<HashMap<ExecutorId, Instant>>,
    stopped: CancellationToken,
}

impl HeartbeatReceiver {
    pub(crate) fn start(
        conf: &SparkConf,
        rpc: &Arc<RpcEnv>,
        bus: &Arc<LiveListenerBus>,
    ) -> Result<Arc<Self>, ConfError> {
        let receiver = Arc::new(Self {
            rpc: rpc.clone(),
            timeout: conf.get(&conf::NETWORK_TIMEOUT)?,
            deadlines: Mutex::default(),
            stopped: CancellationToken::new(),
        });
        let (this, bus) = (receiver.clone(), bus.clone());
        rpc.set_endpoint(move |Heartbeat { executor_id, metrics }, call| {
            match this.deadlines.lock().get_mut(&executor_id) {
                Some(deadline) => *deadline = Instant::now() + this.timeout,
                None => return call.refuse("the driver has given this executor up"),
            }
            call.reply(&());
            bus.post(ListenerEvent::ExecutorMetrics { executor: executor_id, metrics });
        });
        Ok(receiver)
    }

    /// Begins to expire executors, now that there is somebody to tell.
    pub(crate) fn scheduler_is_set(self: &Arc<Self>, backend: Arc<dyn SchedulerBackend>) {
        let this = self.clone();
        self.rpc.runtime().spawn(self.stopped.clone().run_until_cancelled_owned(async move {
            loop {
                // An executor that registers meanwhile cannot be due any sooner.
                let next = this.deadlines.lock().values().min().copied();
                tokio::time::sleep_until(next.unwrap_or_else(|| Instant::now() + this.timeout)).await;
                this.expire(&*backend);
            }
        }));
    }

    pub(crate) fn add_executor(&self, executor: &ExecutorId) {
        self.deadlines.lock().insert(executor.clone(), Instant::now() + self.timeout);
    }

    pub(crate) fn remove_executor(&self, executor: &ExecutorId) {
        self.deadlines.lock().remove(executor);
    }

    pub(crate) fn stop(&self) {
        self.stopped.cancel();
    }

    fn expire(&self, backend: &dyn SchedulerBackend) {
        let now = Instant::now();
        let expired: Vec<_> = self.deadlines.lock().extract_if(|_, deadline| *deadline <= now).collect();
        for (executor, _) in expired {
            let message = format!("it sent no heartbeat for {:?} ({})", self.timeout, conf::NETWORK_TIMEOUT.key());
            backend.kill_executor(&executor, ExecutorLossReason { message, caused_by_app: true });
        }
    }
}
