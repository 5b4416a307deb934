use std::net::SocketAddr;
use std::sync::Arc;

use bytes::Bytes;
use firesteel_conf::SparkConf;
use firesteel_scheduler::TaskFailure;

use super::{PluginMessage, guarded, notify};
use crate::env::SparkEnv;
use crate::rpc::RpcEnv;
use crate::{BoxError, MetricsSystem, TaskContext, conf};

/// Code that runs in each executor from start-up to stop. The driver serializes it, and each executor gets a copy.
pub trait ExecutorPlugin: Send + Sync + 'static {
    /// Names the plugin in errors, and to the [`super::DriverPlugin`] of the same name.
    fn name(&self) -> &str;

    /// Starts the plugin, before any task runs. An error ends the executor.
    fn init(&self, _context: &PluginContext) -> Result<(), BoxError> {
        Ok(())
    }

    /// Called on a task's thread before its code. A panic here, or in the next two, is logged and no more.
    fn on_task_start(&self, _task: &TaskContext) {}

    /// Called on a task's thread when it has succeeded.
    fn on_task_succeeded(&self, _task: &TaskContext) {}

    /// Called on a task's thread when it has failed or been killed.
    fn on_task_failed(&self, _task: &TaskContext, _failure: &TaskFailure) {}

    /// Stops the plugin, when the connection to the driver may be gone. It is called if [`Self::init`] succeeded.
    fn shutdown(&self) {}
}

/// What an [`ExecutorPlugin`] may use of its executor. It may keep a clone.
#[derive(Clone)]
pub struct PluginContext {
    plugin: String,
    executor_id: String,
    conf: SparkConf,
    metrics: Arc<MetricsSystem>,
    rpc: Arc<RpcEnv>,
    driver: SocketAddr,
}

impl PluginContext {
    /// The executor's id: `driver` on `local` masters.
    pub fn executor_id(&self) -> &str {
        &self.executor_id
    }

    /// The application's settings.
    pub fn conf(&self) -> &SparkConf {
        &self.conf
    }

    /// The executor's metrics. Those added here reach the driver with each heartbeat.
    pub fn metrics(&self) -> &MetricsSystem {
        &self.metrics
    }

    /// Sends `message` to the driver's plugin of the same name, and waits for its answer.
    pub fn ask_driver(&self, message: &[u8]) -> Result<Vec<u8>, BoxError> {
        let (plugin, executor_id) = (self.plugin.clone(), self.executor_id.clone());
        let request = PluginMessage { plugin, executor_id, body: Bytes::copy_from_slice(message) };
        let reply = self.rpc.connect(self.driver).ask(&request);
        Ok(reply.wait(self.conf.get(&conf::NETWORK_TIMEOUT)?, || false)?.into())
    }
}

/// An executor's plugins that have started.
pub(crate) struct ExecutorPlugins(Vec<Arc<dyn ExecutorPlugin>>);

impl ExecutorPlugins {
    pub(crate) fn start(env: &SparkEnv) -> Result<Self, BoxError> {
        let mut started = Self(Vec::new());
        for plugin in env.extensions.executor_plugins(&env.closure_serializer)? {
            let context = PluginContext {
                plugin: plugin.name().to_owned(),
                executor_id: env.executor_id.to_string(),
                conf: env.conf.clone(),
                metrics: env.metrics.clone(),
                rpc: env.rpc.clone(),
                driver: env.driver,
            };
            guarded(plugin.name(), || plugin.init(&context)).inspect_err(|_| started.stop())?;
            started.0.push(plugin);
        }
        Ok(started)
    }

    pub(crate) fn task_started(&self, task: &TaskContext) {
        self.0.iter().for_each(|plugin| notify(plugin.name(), || plugin.on_task_start(task)));
    }

    pub(crate) fn task_ended(&self, task: &TaskContext, failure: Option<&TaskFailure>) {
        for plugin in &self.0 {
            notify(plugin.name(), || match failure {
                None => plugin.on_task_succeeded(task),
                Some(failure) => plugin.on_task_failed(task, failure),
            });
        }
    }

    pub(crate) fn stop(&self) {
        self.0.iter().rev().for_each(|plugin| notify(plugin.name(), || plugin.shutdown()));
    }
}
