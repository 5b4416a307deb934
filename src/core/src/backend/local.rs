use std::sync::OnceLock;

use firesteel_conf::SparkConf;
use firesteel_scheduler::{ExecutorId, ExecutorLossReason};

use super::{BackendContext, SchedulerBackend, local_application_id};
use crate::driver::LoopMessage;
use crate::executor::Executor;
use crate::{BoxError, ExecutorCommand};

/// `local[N]`: one executor, inside the driver and with the driver's `SparkEnv`.
pub(super) struct LocalSchedulerBackend {
    context: BackendContext,
    threads: u32,
    executor: OnceLock<Executor>,
}

impl LocalSchedulerBackend {
    pub(super) fn new(context: &BackendContext, threads: u32) -> Self {
        Self { context: context.clone(), threads, executor: OnceLock::new() }
    }
}

impl SchedulerBackend for LocalSchedulerBackend {
    fn start(&self) -> Result<String, BoxError> {
        let scheduler = self.context.scheduler.clone();
        let report = move |update| scheduler.post(LoopMessage::TaskEnded(update));
        let executor = Executor::start(&self.context.env, self.threads, report)?;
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
