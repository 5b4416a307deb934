//! Plugins: the user's code beside the driver and beside each executor.

mod executor;

use std::sync::Arc;

use bytes::Bytes;
use firesteel_conf::SparkConf;
use serde::{Deserialize, Serialize};

pub(crate) use self::executor::ExecutorPlugins;
pub use self::executor::{ExecutorPlugin, PluginContext};
use crate::rpc::{Message, RpcEnv};
use crate::{BoxError, MetricsSystem, threads};

/// Code that runs in the driver from start-up to stop. A panic in it is an error like any other.
pub trait DriverPlugin: Send + Sync + 'static {
    /// Names the plugin in errors, and to the [`ExecutorPlugin`] of the same name.
    fn name(&self) -> &str;

    /// Starts the plugin, before memory and executors are set up. What it changes in `conf` holds for both.
    fn init(&self, conf: &mut SparkConf) -> Result<(), BoxError>;

    /// Adds the plugin's metrics, once the application's id is known.
    fn register_metrics(&self, _application_id: &str, _metrics: &MetricsSystem) {}

    /// Answers [`PluginContext::ask_driver`]. Calls may overlap.
    fn receive(&self, _executor_id: &str, _message: &[u8]) -> Result<Vec<u8>, BoxError> {
        Err("it takes no messages".into())
    }

    /// Stops the plugin. It is called if and only if [`Self::init`] succeeded.
    fn shutdown(&self) {}
}

#[derive(Serialize, Deserialize)]
struct PluginMessage {
    plugin: String,
    executor_id: String,
    body: Bytes,
}

impl Message for PluginMessage {
    const ENDPOINT: &'static str = "plugin-message";
    type Reply = Bytes;
}

/// The driver's plugins that have started.
pub(crate) struct PluginContainer(Vec<Arc<dyn DriverPlugin>>);

impl PluginContainer {
    pub(crate) fn start(
        plugins: &[Arc<dyn DriverPlugin>],
        conf: &mut SparkConf,
        rpc: &RpcEnv,
    ) -> Result<Arc<Self>, BoxError> {
        let mut container = Self(Vec::new());
        for plugin in plugins {
            guarded(plugin.name(), || plugin.init(conf)).inspect_err(|_| container.stop())?;
            container.0.push(plugin.clone());
        }
        let container = Arc::new(container);
        let served = container.clone();
        rpc.set_endpoint(move |PluginMessage { plugin: name, executor_id, body }, call| {
            let Some(plugin) = served.0.iter().find(|plugin| plugin.name() == name).cloned() else {
                return call.refuse(&format!("the driver has no plugin {name}"));
            };
            tokio::task::spawn_blocking(move || match guarded(&name, || plugin.receive(&executor_id, &body)) {
                Ok(reply) => call.reply(&reply.into()),
                Err(error) => call.refuse(&error.to_string()),
            });
        });
        Ok(container)
    }

    pub(crate) fn register_metrics(&self, application_id: &str, metrics: &MetricsSystem) -> Result<(), BoxError> {
        self.0.iter().try_for_each(|plugin| {
            guarded(plugin.name(), || {
                plugin.register_metrics(application_id, metrics);
                Ok(())
            })
        })
    }

    pub(crate) fn stop(&self) {
        self.0.iter().rev().for_each(|plugin| notify(plugin.name(), || plugin.shutdown()));
    }
}

/// Calls a plugin, and names it in the error if it fails or panics.
fn guarded<T>(name: &str, call: impl FnOnce() -> Result<T, BoxError>) -> Result<T, BoxError> {
    let outcome = threads::catch_panic(call).unwrap_or_else(|message| Err(format!("it panicked: {message}").into()));
    outcome.map_err(|error| format!("plugin {name} failed: {error}").into())
}

/// Calls a plugin where its failure changes nothing.
fn notify(name: &str, call: impl FnOnce()) {
    if let Err(message) = threads::catch_panic(call) {
        tracing::warn!(plugin = name, message, "a plugin panicked");
    }
}
