use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use firesteel_conf::{ConfError, SparkConf};
use firesteel_scheduler::{ExecutorId, ExecutorLossReason};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;

use crate::listener::LiveListenerBus;
use crate::rpc::{Connection, Message, RpcEnv};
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

/// Spark waits six times as long, to sit out its garbage collector's pauses. There are none here.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
/// How many times in a row an executor must be found silent.
const CHECKS: u32 = 10;

struct Liveness {
    connection: Arc<Connection>,
    bytes_received: u64,
    silent_checks: u32,
}

/// Gives up on executors that fall silent. One that is frozen or cut off keeps its connection open for ever.
///
/// Any byte is a sign of life, so a heartbeat that queues behind a large result raises no alarm. Silence is counted
/// in checks and not by the clock, so neither does a driver that was itself held up.
pub(crate) struct HeartbeatReceiver {
    rpc: Arc<RpcEnv>,
    timeout: Duration,
    /// The setting that changes it.
    timeout_key: &'static str,
    executors: Mutex<HashMap<ExecutorId, Liveness>>,
    stopped: CancellationToken,
}

impl HeartbeatReceiver {
    pub(crate) fn start(
        conf: &SparkConf,
        rpc: &Arc<RpcEnv>,
        bus: &Arc<LiveListenerBus>,
    ) -> Result<Arc<Self>, ConfError> {
        let (timeout, timeout_key) = timeout(conf)?;
        let receiver = Arc::new(Self {
            rpc: rpc.clone(),
            timeout,
            timeout_key,
            executors: Mutex::default(),
            stopped: CancellationToken::new(),
        });
        let (this, bus) = (receiver.clone(), bus.clone());
        rpc.set_endpoint(move |Heartbeat { executor_id, metrics }, call| {
            if !this.executors.lock().contains_key(&executor_id) {
                return call.refuse("the driver has given this executor up");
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
                tokio::time::sleep(this.timeout / CHECKS).await;
                this.expire(&*backend);
            }
        }));
    }

    pub(crate) fn add_executor(&self, executor: &ExecutorId, connection: &Arc<Connection>) {
        let liveness = Liveness { connection: connection.clone(), bytes_received: 0, silent_checks: 0 };
        self.executors.lock().insert(executor.clone(), liveness);
    }

    pub(crate) fn remove_executor(&self, executor: &ExecutorId) {
        self.executors.lock().remove(executor);
    }

    pub(crate) fn stop(&self) {
        self.stopped.cancel();
    }

    fn expire(&self, backend: &dyn SchedulerBackend) {
        let is_expired = |_: &ExecutorId, it: &mut Liveness| {
            let before = std::mem::replace(&mut it.bytes_received, it.connection.bytes_received());
            it.silent_checks = if it.bytes_received == before { it.silent_checks + 1 } else { 0 };
            it.silent_checks >= CHECKS
        };
        let expired: Vec<_> = self.executors.lock().extract_if(is_expired).collect();
        for (executor, _) in expired {
            let message = format!(
                "it sent no heartbeat for {:?} ({}): it is frozen or cut off, or its node is down",
                self.timeout, self.timeout_key
            );
            backend.kill_executor(&executor, ExecutorLossReason { message, caused_by_app: true });
        }
    }
}

/// How long an executor may be silent, and the setting that says so.
fn timeout(conf: &SparkConf) -> Result<(Duration, &'static str), ConfError> {
    let (interval, key) = (conf.get(&conf::HEARTBEAT_INTERVAL)?, conf::HEARTBEAT_TIMEOUT.key());
    let network_timeout = conf.get(&conf::NETWORK_TIMEOUT)?;
    match conf.get_optional(&conf::HEARTBEAT_TIMEOUT)? {
        Some(timeout) if timeout > interval => Ok((timeout, key)),
        Some(timeout) => {
            let rule = format!("must be more than {}, which is {interval:?}", conf::HEARTBEAT_INTERVAL.key());
            Err(ConfError::invalid(key, &format!("{timeout:?}"), rule))
        }
        None if conf.contains(conf::NETWORK_TIMEOUT.key()) => Ok((network_timeout, conf::NETWORK_TIMEOUT.key())),
        None => Ok((DEFAULT_TIMEOUT.max(interval * 4).min(network_timeout), key)),
    }
}
