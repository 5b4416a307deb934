use std::sync::{Arc, OnceLock};

use firesteel_conf::SparkConf;
use firesteel_scheduler::{ExecutorId, ExecutorLossReason};

use super::{BackendContext, SchedulerBackend, local_application_id};
use crate::driver::LoopMessage;
use crate::executor::Executor;
use crate::{BoxError, ExecutorCommand, ListenerEvent};

/// `local[N]`: one executor, inside the driver and with the driver's `SparkEnv`.
pub(super) struct LocalSchedulerBackend {
    context: BackendContext,
    threads: u32,
    executor: OnceLock<Arc<Executor>>,
}

impl LocalSchedulerBackend {
    pub(super) fn new(context: &BackendContext, threads: u32) -> Self {
        Self { context: context.clone(), threads, executor: OnceLock::new() }
    }

    /// Nobody doubts that the executor is alive, but the status store wants to know how it and its tasks are doing.
    fn send_heartbeats(&self, executor: &Arc<Executor>) -> Result<(), BoxError> {
        let BackendContext { env, scheduler, .. } = &self.context;
        let (interval, scheduler) = (env.conf.get(&crate::conf::HEARTBEAT_INTERVAL)?, scheduler.clone());
        let (executor, id, metrics) = (Arc::downgrade(executor), env.executor_id.clone(), env.metrics.clone());
        env.rpc.runtime().spawn(async move {
            loop {
                tokio::time::sleep(interval).await;
                let Some(executor) = executor.upgrade() else { return };
                executor.progress().into_iter().for_each(|tasks| scheduler.post(LoopMessage::TaskProgress(tasks)));
                let heartbeat = ListenerEvent::ExecutorMetrics { executor: id.clone(), metrics: metrics.snapshot() };
                scheduler.post(LoopMessage::Post(heartbeat));
            }
        });
        Ok(())
    }
}

impl SchedulerBackend for LocalSchedulerBackend {
    fn start(&self) -> Result<String, BoxError> {
        let scheduler = self.context.scheduler.clone();
        let report = move |update| scheduler.post(LoopMessage::TaskEnded(update));
        let executor = Arc::new(Executor::start(&self.context.env, self.threads, report)?);
        self.send_heartbeats(&executor)?;
        self.executor.get_or_init(|| executor);
        Ok(self.context.application_id(local_application_id))
    }

    fn driver_is_ready(&self, _conf: &SparkConf) {
        let executor = self.context.env.block_manager.id().clone();
        self.context.scheduler.post(LoopMessage::ExecutorAdded { executor, host: None, cores: self.threads });
    }

    fn default_parallelism(&self) -> usize {
        self.threads as usize
    }

    fn send(&self, _executor: &ExecutorId, command: ExecutorCommand) {
        if let Some(executor) = self.executor.get() {
            executor.handle(command.0);
        }
    }

    /// The only executor cannot be replaced, so the application fails with it.
    fn kill_executor(&self, executor: &ExecutorId, reason: ExecutorLossReason) {
        self.context.scheduler.post(LoopMessage::ApplicationFailed(format!("executor {executor} was lost: {reason}")));
    }

    fn stop(&self) {
        if let Some(executor) = self.executor.get() {
            executor.stop();
        }
    }
}
